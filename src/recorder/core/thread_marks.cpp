#include "recorder/core/thread_marks.h"

#include <sys/resource.h>

#include "recorder/core/allowance.h"
#include "recorder/core/own_work.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

/// Less time off the CPU than this is not worth a system call to explain.
constexpr double negligible_ns = 10'000;
/// A marked call costs up to 5 us.
constexpr double marked_call_spacing_ns = 200'000;
constexpr std::uint32_t marked_calls_at_once = 64;

struct LastMark {
  wire::Ticks time = 0;
  std::int64_t cpu_time = 0;
  long sleeps = -1;
  Allowance allowance;
};
constinit thread_local LastMark last;

bool wants_marks() { return recording.header->state_source != wire::StateSource::none; }

bool must_read_own_clock() {
  open_stream();
  return recording.header->state_source != wire::StateSource::context_switches || recording.process->has_foreign_ids;
}

std::int64_t read_cpu_time() {
  timespec time{};
  system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

void read_own_clock(wire::Ticks time, wire::ThreadMark& mark) {
  mark.cpu_time = read_cpu_time();
  const double elapsed = static_cast<double>(time - last.time) / recording.settings.ticks_per_ns;
  if (elapsed - static_cast<double>(mark.cpu_time - last.cpu_time) > negligible_ns) {
    rusage usage;
    usage.ru_nvcsw = last.sleeps + 1;
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    mark.has_slept = usage.ru_nvcsw != last.sleeps ? 1 : 0;
    last.sleeps = usage.ru_nvcsw;
  }
  last.time = time;
  last.cpu_time = mark.cpu_time;
}

}  // namespace

bool may_mark_thread() {
  if (!wants_marks()) return false;
  if (last.allowance.take(now(), ticks_in(marked_call_spacing_ns), marked_calls_at_once)) return true;
  if (*stream.current_chunk != nullptr) stream.slot->unmarked_calls.fetch_add(1, std::memory_order_relaxed);
  return false;
}

wire::Ticks mark_thread_entering(wire::FunctionId function) {
  if (!wants_marks()) return now();
  wire::ThreadMark mark{static_cast<std::uint32_t>(function) + 1, 0, -1};
  if (must_read_own_clock()) {
    const OwnWork work;
    read_own_clock(now(), mark);
  }
  const wire::Ticks time = now();
  store_note(time, mark);
  return time;
}

void mark_thread_at(wire::Ticks time) {
  if (!wants_marks()) return;
  wire::ThreadMark mark{0, 0, -1};
  if (must_read_own_clock()) {
    const OwnWork work;
    read_own_clock(time, mark);
  }
  store_note(time, mark);
}

}  // namespace frametap::recorder
