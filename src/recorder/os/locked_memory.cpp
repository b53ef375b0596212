// Keeps the recorder's memory out of the app's allowance of locked memory. Control loops call mlockall, and an ordinary
// user may lock only a few megabytes.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>

#include "recorder/core/abi.h"
#include "recorder/core/memory.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/loader/next_symbol.h"

// The linker sets these to the ends of the recorder's own image.
[[gnu::visibility("hidden")]] extern const char recorder_begin[] asm("__ehdr_start");
[[gnu::visibility("hidden")]] extern const char recorder_end[] asm("_end");
asm(".hidden _end");  // GCC does not pass the attribute on for a symbol that it knows by another name.

namespace frametap::recorder {
namespace {

struct Mapping {
  Word begin = 0;
  Word end = 0;
  bool is_ours = false;
};

/// From a line of /proc/self/maps.
Mapping parse_mapping(const char* line) {
  Mapping mapping;
  for (Word* address : {&mapping.begin, &mapping.end}) {
    for (std::size_t digit = 0; (digit = length_until("0123456789abcdef", *line++)) < 16;)
      *address = *address * 16 + digit;
  }
  mapping.is_ours = find_text(line, "/memfd:frametap ") != nullptr ||
                    (mapping.begin >= to_word(recorder_begin + 0) && mapping.begin < to_word(recorder_end + 0) &&
                     mapping.end < to_word(recorder_end + 0) + wire::largest_page);
  return mapping;
}

/// False if there is no /proc.
template <class Visit>
bool for_each_mapping(Visit visit) {
  const long file = system_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char buffer[1024] = {};
  char line[128] = {};
  std::size_t length = 0;
  for (long count = 0; (count = system_call(SYS_read, file, buffer, sizeof buffer)) > 0;) {
    for (long i = 0; i < count; ++i) {
      if (buffer[i] != '\n') {
        if (length + 1 < sizeof line) line[length++] = buffer[i];
        continue;
      }
      line[length] = '\0';
      length = 0;
      visit(parse_mapping(line));
    }
  }
  system_call(SYS_close, file);
  return true;
}

/// mlockall refuses if the whole address space is over the limit. This locks the app's part, if that alone is not.
bool lock_only_the_apps(int flags, rlim_t limit) {
  Word size = 0;
  // The recorder's few anonymous pages cannot be told from the app's, and count with them.
  if (!for_each_mapping([&size](Mapping each) { size += each.is_ours ? 0 : each.end - each.begin; }) || size > limit)
    return false;
  for_each_mapping([flags](Mapping each) {
    if (!each.is_ours)
      system_call(SYS_mlock2, each.begin, each.end - each.begin, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
  });
  return (flags & MCL_FUTURE) == 0 || system_call(SYS_mlockall, flags & ~MCL_CURRENT) == 0;
}

}  // namespace

FRAMETAP_EXPORT int frametap_mlockall(int flags) asm("mlockall");
int frametap_mlockall(int flags) {
  static constinit NextSymbol next{"mlockall"};
  const int error_before = errno;
  int result = next.as<int(int)>()(flags);
  rlimit limit{};
  // Where there is no limit the recorder stays locked too, so that it adds no page faults to a real-time loop.
  if (!recording_is_on() || system_call(SYS_prlimit64, 0, RLIMIT_MEMLOCK, nullptr, &limit) != 0 ||
      limit.rlim_cur == RLIM_INFINITY)
    return result;
  Word size = 0;
  for_each_mapping([&size](Mapping each) { size += each.end - each.begin; });
  if (result == 0 && (flags & MCL_CURRENT) != 0 && size > limit.rlim_cur)
    return 0;  // The limit is not for this process.
  if (result != 0 && errno == ENOMEM && lock_only_the_apps(flags, limit.rlim_cur)) result = 0, errno = error_before;
  if (result != 0) return result;
  app_locks_scarce_memory = (flags & MCL_FUTURE) != 0;
  for_each_mapping([](Mapping each) {
    if (each.is_ours) system_call(SYS_munlock, each.begin, each.end - each.begin);
  });
  return 0;
}

}  // namespace frametap::recorder
