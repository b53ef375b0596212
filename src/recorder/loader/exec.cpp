// Keeps the recorder in each program that the app starts, or tells the collector why that was not possible, and applies
// --child-args. The wrappers may run in a vfork child, so they use the stack alone.
#include <alloca.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>

#include "recorder/core/handover.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/child_environment.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/loader/restored_preload.h"
#include "recorder/stacks/copies.h"
#include "wire/channel.h"

namespace frametap::recorder {
namespace {

enum class Search { as_given, in_path };

using Path = char[1024];

/// The file that the C library's own search will find, or else `program` itself.
const char* find_in_path(const char* program, Path& found) {
  const char* folder = base_name(program) == program ? find_variable(environ, "PATH") : nullptr;
  while (folder != nullptr) {
    const std::size_t length = length_until(folder, ':');
    if (length + length_until(program) + 2 <= sizeof found) {
      char* end = found;
      for (std::size_t i = 0; i < length; ++i) *end++ = folder[i];
      if (length > 0) *end++ = '/';
      for (const char* c = program; (*end++ = *c) != '\0';) ++c;
      if (system_call(SYS_faccessat, AT_FDCWD, found, X_OK) == 0) return found;
    }
    folder = folder[length] == ':' ? folder + length + 1 : nullptr;
  }
  return program;
}

/// Whether the program's dynamic linker would print an error, or give up, on meeting the recorder.
bool rejects_recorder(const char* path) {
  const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return false;
  // The dynamic linker's name follows the program headers.
  char start[1024] = {};
  system_call(SYS_pread64, file, start, sizeof start - 1, 0);
  system_call(SYS_close, file);
  if (after_prefix(start, ELFMAG) == nullptr) return false;
  for (const char& c : start) {
    if (after_prefix(&c, "/ld-musl") != nullptr) return true;
  }
  return start[EI_CLASS] == ELFCLASS32;
}

/// `channel` is null unless the program's environment will load the recorder.
void announce(const char* program, const char* channel) {
  if (!recording_is_on()) return;
  Path folder = "";
  if (program[0] != '/') system_call(SYS_getcwd, folder, sizeof folder);
  wire::Topic topic = wire::Topic::exec_without_environment;
  if (channel != nullptr && is_another_recording(channel)) {
    topic = wire::Topic::exec_for_other_frametap;
  } else if (channel != nullptr) {
    topic = collector_is_in_reach(channel) ? wire::Topic::exec : wire::Topic::exec_out_of_reach;
  }
  store_text(topic, {folder, program});
}

/// Announces `program` and calls `start` with its environment, which has the recorder if the program can load that.
template <class Start>
int start_program(const char* program, Search search, Strings environment, Start start) {
  if (program == nullptr || recording.phase.load() == Phase::sandboxed) return start(environment);
  Path found;
  const char* path = search == Search::in_path ? find_in_path(program, found) : program;
  const char* preload = find_variable(environment, "LD_PRELOAD");
  const char* ours = preload != nullptr ? find_text(preload, wire::recorder_file_name) : nullptr;
  const char* channel = find_variable(environment, wire::channel_variable);
  const char* restored = has_dropped_recorder(environment) && !rejects_recorder(path) ? preload_entry() : nullptr;
  if (channel == nullptr || compare(channel, wire::no_channel) != 0)
    announce(path, ours != nullptr || restored != nullptr ? channel : nullptr);
  if (restored != nullptr) return with_restored_preload(environment, restored, start);
  if (ours == nullptr) return start(environment);
  if (rejects_recorder(path)) return without_recorder(environment, preload, ours, start);
  return ours != preload && ours[-1] == '/' ? start(environment) : with_recorder_on_library_path(environment, start);
}

/// Calls `start` with the program's arguments, and after them those of --child-args.
template <class Start>
int with_child_args(const char* program, Strings arguments, Start start) {
  // The rules hold for as long as the app runs, recorded or not.
  const bool has_rules =
      (recording_is_on() || recording.header != nullptr) && recording.child_args.rules[0].fields != nullptr;
  if (!has_rules || program == nullptr || arguments == nullptr || arguments[0] == nullptr) return start(arguments);
  std::size_t count = 0;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the list ends with a null.
  while (arguments[count] != nullptr) ++count;
  char** all = static_cast<char**>(alloca((count + wire::ChildArgs::most_words + 1) * sizeof(char*)));
  for (std::size_t i = 0; i < count; ++i) all[i] = arguments[i];
  const wire::ChildArgs::Extra extra = recording.child_args.find_extra(base_name(program), arguments, all + count);
  recording.header->used_child_rules |= extra.used_rules;
  all[count + extra.count] = nullptr;
  return start(all);
}

int execute(const char* program, Search search, Strings arguments, Strings environment) {
  static constinit NextSymbol as_given{"execve"};
  static constinit NextSymbol in_path{"execvpe"};
  auto* next = (search == Search::in_path ? in_path : as_given).as<decltype(execve)>();
  note_unload();
  return with_child_args(program, arguments, [&](Strings all) {
    return start_program(program, search, environment, [&](Strings chosen) { return next(program, all, chosen); });
  });
}

/// For execl and its kin. execle's environment follows the null that ends the list.
int execute_list(const char* program, Search search, const char* first, va_list rest, bool has_environment) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t count = 0;
  for (const char* argument = first; argument != nullptr; argument = va_arg(counting, const char*)) ++count;
  va_end(counting);

  char** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(program, search, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

int spawn(NextSymbol& next, Search search, pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_child_args(program, arguments, [&](Strings all) {
    return start_program(program, search, environment, [&](Strings chosen) {
      return next.as<decltype(posix_spawn)>()(pid, program, actions, attributes, all, chosen);
    });
  });
}

}  // namespace

// The wrappers have names of their own, since the C library's declarations promise that some arguments are not null.
#define FRAMETAP_EXEC(symbol, parameters, ...)                   \
  FRAMETAP_EXPORT int frametap_##symbol parameters asm(#symbol); \
  int frametap_##symbol parameters { return execute(__VA_ARGS__); }

FRAMETAP_EXEC(execve, (const char* path, Strings argv, Strings envp), path, Search::as_given, argv, envp)
FRAMETAP_EXEC(execv, (const char* path, Strings argv), path, Search::as_given, argv, environ)
FRAMETAP_EXEC(execvpe, (const char* file, Strings argv, Strings envp), file, Search::in_path, argv, envp)
FRAMETAP_EXEC(execvp, (const char* file, Strings argv), file, Search::in_path, argv, environ)

#define FRAMETAP_EXEC_LIST(symbol, search, has_environment)                                        \
  FRAMETAP_EXPORT int frametap_##symbol(const char* program, const char* first, ...) asm(#symbol); \
  int frametap_##symbol(const char* program, const char* first, ...) {                             \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    const int result = execute_list(program, search, first, rest, has_environment);                \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

FRAMETAP_EXEC_LIST(execl, Search::as_given, false)
FRAMETAP_EXEC_LIST(execle, Search::as_given, true)
FRAMETAP_EXEC_LIST(execlp, Search::in_path, false)

// On x86-64 an older posix_spawn behaves differently. Programs that ask for it pass us by.
#if defined(__x86_64__)
#define FRAMETAP_SPAWN_SYMBOL(symbol) ".symver frametap_" #symbol ", " #symbol "@@GLIBC_2.15"
#else
#define FRAMETAP_SPAWN_SYMBOL(symbol) ".globl " #symbol "\n .set " #symbol ", frametap_" #symbol
#endif

#define FRAMETAP_SPAWN(symbol, search)                                                                              \
  FRAMETAP_EXPORT int frametap_##symbol(pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions, \
                                        const posix_spawnattr_t* attributes, Strings argv, Strings envp) {          \
    static constinit NextSymbol next{#symbol};                                                                      \
    return spawn(next, search, pid, program, actions, attributes, argv, envp);                                      \
  }                                                                                                                 \
  asm(FRAMETAP_SPAWN_SYMBOL(symbol));

FRAMETAP_SPAWN(posix_spawn, Search::as_given)
FRAMETAP_SPAWN(posix_spawnp, Search::in_path)

}  // namespace frametap::recorder
