#include "system/system_calls.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

#if defined(__x86_64__)
constexpr int program_counter = 8;
#else
constexpr int program_counter = 32;
#endif

/// Containers seldom have tracefs mounted. Root can have a mount of its own that is attached nowhere.
Descriptor open_tracefs() {
  for (const char* folder : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    if (Descriptor found(open(folder, O_PATH | O_CLOEXEC)); faccessat(found.get(), "events", X_OK, 0) == 0)
      return found;
  }
  constexpr int close_on_exec = 1, create = 6;
  const Descriptor context(static_cast<int>(syscall(SYS_fsopen, "tracefs", close_on_exec)));
  syscall(SYS_fsconfig, context.get(), create, nullptr, nullptr, 0);
  return Descriptor(static_cast<int>(syscall(SYS_fsmount, context.get(), close_on_exec, 0)));
}

std::pair<std::uint64_t, std::uint64_t> find_tracepoints() {
  const Descriptor tracefs = open_tracefs();
  const auto number_of = [&](const char* name) {
    const auto number =
        parse_integer(read_small_file(fmt::format("/proc/self/fd/{}/events/raw_syscalls/{}/id", tracefs.get(), name)));
    if (!number) fail("the kernel's tracepoints cannot be read");
    return static_cast<std::uint64_t>(*number);
  };
  return {number_of("sys_enter"), number_of("sys_exit")};
}

perf_event_attr tracepoint_event(std::uint64_t number) {
  perf_event_attr attributes = software_event(number);
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.exclude_kernel = 0;
  attributes.sample_period = 1;
  attributes.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER;
  attributes.sample_regs_user = std::uint64_t{1} << program_counter;
  attributes.disabled = attributes.enable_on_exec = 1;
  return attributes;
}

template <class T>
T read_at(Bytes record, std::size_t offset) {
  T value{};
  if (offset + sizeof value <= record.size()) std::memcpy(&value, record.data() + offset, sizeof value);
  return value;
}

}  // namespace

SystemCalls::SystemCalls(pid_t pid) : SystemCalls(pid, find_tracepoints()) {}

SystemCalls::SystemCalls(pid_t pid, std::pair<std::uint64_t, std::uint64_t> tracepoints)
    : exit_tracepoint_(tracepoints.second),
      rings_(tracepoint_event(tracepoints.first), pid, sysconf(_SC_NPROCESSORS_CONF) <= 16 ? 8U << 20 : 2U << 20) {
  if (!rings_.add(tracepoint_event(tracepoints.second))) fail("perf_event_open: {}", describe_errno(errno));
}

void SystemCalls::drain(std::vector<Event>& events) {
  rings_.drain([&](const perf_event_header& header, Bytes record) {
    // The ids and the time are followed by the tracepoint's own bytes, with their size before them, and the registers.
    constexpr std::size_t raw = 20, number = raw + 8;
    if (header.type != PERF_RECORD_SAMPLE) return;
    events.push_back({Nanoseconds(read_at<std::int64_t>(record, 8)), read_at<pid_t>(record, 0),
                      read_at<pid_t>(record, 4), read_at<std::int64_t>(record, number),
                      read_at<std::uint64_t>(record, raw + read_at<std::uint32_t>(record, 16) + 8),
                      read_at<std::uint16_t>(record, raw) == exit_tracepoint_});
  });
}

std::string name_of_system_call(std::int64_t number) {
  constexpr std::pair<std::int64_t, const char*> names[] = {
#include "system_calls.inc"
  };
  const auto* found = std::ranges::find(names, number, &std::pair<std::int64_t, const char*>::first);
  return found != std::end(names) ? found->second : fmt::format("system call {}", number);
}

}  // namespace frametap::inline system
