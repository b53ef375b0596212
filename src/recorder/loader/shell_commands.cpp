// Keeps the recorder in the shell of `system` and `popen`, if the app's own LD_PRELOAD lacks it.
//
// The C library starts that shell by an internal call, with an environment that other threads may be reading. So the
// command is wrapped instead: the shell sets the variables and replaces itself with a second one, which runs it.
#include <sys/mman.h>
#include <unistd.h>

#include "recorder/core/thread_stream.h"
#include "recorder/loader/restored_preload.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

class WrappedCommand {
 public:
  explicit WrappedCommand(const char* command) : text_(command) {
    if (command == nullptr || !has_dropped_recorder(environ)) return;
    const char* entry = preload_entry();
    if (entry != nullptr) {
      buffer_ = static_cast<char*>(to_address(
          system_call(SYS_mmap, nullptr, longest, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
    }
    if (buffer_ != nullptr && wrap(command, entry)) {
      text_ = buffer_;
    } else {
      store_text(wire::Topic::exec_without_environment, {"", "/bin/sh"});
    }
  }
  ~WrappedCommand() {
    if (buffer_ != nullptr) system_call(SYS_munmap, buffer_, longest);
  }
  WrappedCommand(const WrappedCommand&) = delete;
  WrappedCommand& operator=(const WrappedCommand&) = delete;

  [[nodiscard]] const char* text() const { return text_; }

 private:
  /// Linux takes no longer argument, with its NUL.
  static constexpr std::size_t longest = 128 << 10;

  /// Returns false if the result is too long.
  bool wrap(const char* command, const char* entry) {
    add("export ");
    add(restored_variable);
    add("=1 LD_PRELOAD=");
    add_quoted(entry, length_until(entry));
    add("\"${LD_PRELOAD+:$LD_PRELOAD}\"");
    if (entry[0] != '/') {
      const char* path = recorder_path();
      add(" LD_LIBRARY_PATH=\"${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}\"");
      add_quoted(path, static_cast<std::size_t>(base_name(path) - 1 - path));
    }
    add("; exec /bin/sh -c -- ");
    add_quoted(command, length_until(command));
    add(" sh");
    return length_ < longest;
  }

  void add(char c) {
    if (length_ < longest) buffer_[length_++] = c;
  }
  void add(const char* text) {
    while (*text != '\0') add(*text++);
  }
  void add_quoted(const char* text, std::size_t length) {
    add('\'');
    for (std::size_t i = 0; i < length; ++i) text[i] == '\'' ? add("'\\''") : add(text[i]);
    add('\'');
  }

  const char* text_;
  char* buffer_ = nullptr;
  std::size_t length_ = 0;
};

}  // namespace

FRAMETAP_EXPORT Word frametap_system(const char* command) asm("system");
Word frametap_system(const char* command) {
  static constinit NextSymbol next{"system"};
  return os_call<OsUse::block>(wire::system_id, next, WrappedCommand(command).text());
}

FRAMETAP_EXPORT void* frametap_popen(const char* command, const char* mode) asm("popen");
void* frametap_popen(const char* command, const char* mode) {
  static constinit NextSymbol next{"popen"};
  return next.as<void*(const char*, const char*)>()(WrappedCommand(command).text(), mode);
}

}  // namespace frametap::recorder
