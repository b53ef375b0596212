#include "system/instruction_counter.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace frametap::inline system {

InstructionCounter::InstructionCounter(pid_t pid) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = PERF_COUNT_HW_INSTRUCTIONS;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.exclude_kernel = attributes.exclude_hv = attributes.inherit = 1;
  event_ = Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<std::int64_t> InstructionCounter::read() const {
  struct {
    std::int64_t count, enabled, running;
  } values{};
  if (!event_.is_open() || ::read(event_.get(), &values, sizeof values) != sizeof values) return std::nullopt;
  // Other tools may share the processor's counters, and a processor with two kinds of core counts on only one.
  return values.running >= values.enabled - values.enabled / 1000 ? std::optional(values.count) : std::nullopt;
}

}  // namespace frametap::inline system
