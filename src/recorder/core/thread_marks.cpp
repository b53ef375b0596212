#include "recorder/core/thread_marks.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "recorder/core/own_work.h"
#include "recorder/core/rate_limiter.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

/// Less time off the CPU than this is not worth a system call to explain.
constexpr double negligible_ns = 10'000;
/// A marked call costs up to 5 us.
constexpr double marked_call_spacing_ns = 200'000;
constexpr std::uint32_t marked_calls_at_once = 64;

/// A loop that works for longer than this between two polls is not just waiting.
constexpr double most_work_between_polls_ns = 200'000;
/// How often the CPU clock is read in such a loop.
constexpr double between_readings_ns = 50'000;

struct LastMark {
  wire::Ticks time = 0;
  std::int64_t cpu_time = 0;
  long sleeps = -1;
  wire::Ticks in_os = 0;  ///< Since then.
  RateLimiter allowance;
};
constinit thread_local LastMark last;

struct PollingLoop {
  wire::FunctionId function{};
  wire::Ticks start = 0;  ///< 0 if there is none.
  wire::Ticks end = 0;
  std::int64_t cpu_time_at_start = 0;
  std::int64_t cpu_time = 0;
  wire::Ticks read_at = 0;
};
constinit thread_local PollingLoop polls;

double in_nanoseconds(wire::Ticks ticks) { return static_cast<double>(ticks) / recording.settings.ticks_per_ns; }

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

/// Fills in the thread's CPU time, and whether it has slept since the last mark.
void read_own_clock(wire::Ticks time, wire::ThreadMark& mark) {
  mark.cpu_time = read_cpu_time();
  if (in_nanoseconds(time - last.time) - static_cast<double>(mark.cpu_time - last.cpu_time) > negligible_ns) {
    rusage usage;
    usage.ru_nvcsw = last.sleeps + 1;
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    mark.has_slept = usage.ru_nvcsw != last.sleeps ? 1 : 0;
    last.sleeps = usage.ru_nvcsw;
  }
}

wire::ThreadMark entering(wire::FunctionId function) { return {.entered = static_cast<std::uint32_t>(function) + 1}; }

void store_mark(wire::Ticks time, wire::ThreadMark mark, Stretch stretch = {}) {
  if (const wire::Ticks length = time - last.time; length != 0 && stretch.polling != 0) {
    mark.polling_share =
        static_cast<std::uint16_t>(std::min(stretch.polling, length) * wire::ThreadMark::whole / length);
  }
  mark.for_producer = stretch.for_producer ? 1 : 0;
  last.time = time;
  last.cpu_time = mark.cpu_time;
  last.in_os = 0;
  store_note(time, mark);
}

void end_polling_loop() {
  const PollingLoop loop = std::exchange(polls, {});
  if (loop.end - loop.start < ticks_in(long_call_ns) || loop.start < last.time) return;
  wire::ThreadMark first = entering(loop.function);
  wire::ThreadMark second;
  if (must_read_own_clock()) {
    first.has_slept = second.has_slept = 1;
    first.cpu_time = loop.cpu_time_at_start;
    second.cpu_time = loop.cpu_time + static_cast<std::int64_t>(in_nanoseconds(loop.end - loop.read_at));
  }
  store_mark(loop.start, first);
  store_mark(loop.end, second, {loop.end - loop.start, true});
}

/// How long the thread ran inside a call, when its CPU clock was not read at the call's start. The reading at its end
/// is in `mark`.
double running_time_in_call(wire::Ticks start, wire::Ticks end, wire::Ticks in_os, const wire::ThreadMark& mark) {
  const double elapsed = in_nanoseconds(end - last.time);
  const double length = in_nanoseconds(end - start);
  const double ran = std::clamp(static_cast<double>(mark.cpu_time - last.cpu_time), 0.0, elapsed);
  if (mark.has_slept == 0) return ran * length / elapsed;
  const double awake = length - std::min({in_nanoseconds(in_os), elapsed - ran, length});
  const double awake_before =
      std::max(0.0, elapsed - length - in_nanoseconds(last.in_os - std::min(last.in_os, in_os)));
  // If the thread has not run for long enough to fill the call, then the call is where it slept unseen.
  const double guess = ran >= awake * 0.9 ? awake : ran - awake_before;
  return std::clamp(std::max(guess, ran - (elapsed - length)), 0.0, std::min(ran, length));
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
  if (is_polling_producer()) end_polling_loop();
  wire::ThreadMark mark = entering(function);
  if (must_read_own_clock()) {
    const OwnWork work;
    read_own_clock(now(), mark);
  }
  const wire::Ticks time = now();
  store_mark(time, mark);
  return time;
}

void mark_thread_at(wire::Ticks time, Stretch stretch) {
  if (!wants_marks()) return;
  if (is_polling_producer()) end_polling_loop();
  wire::ThreadMark mark;
  if (must_read_own_clock()) {
    const OwnWork work;
    read_own_clock(time, mark);
  }
  store_mark(time, mark, stretch);
}

void mark_past_call(wire::FunctionId function, wire::Ticks start, wire::Ticks end, wire::Ticks in_os, Stretch stretch) {
  if (!wants_marks()) return;
  if (is_polling_producer()) end_polling_loop();
  // A callback has made marks of its own inside the call.
  if (start < last.time) return;
  wire::ThreadMark first = entering(function);
  wire::ThreadMark second;
  if (must_read_own_clock()) {
    const OwnWork work;
    read_own_clock(end, second);
    first.has_slept = second.has_slept;
    first.cpu_time = second.cpu_time - static_cast<std::int64_t>(running_time_in_call(start, end, in_os, second));
  }
  store_mark(start, first);
  store_mark(end, second, stretch);
}

void count_time_in_os(wire::Ticks duration) { last.in_os += duration; }

void note_poll_of_producer(wire::FunctionId function, wire::Ticks start, wire::Ticks end) {
  if (!wants_marks()) return;
  if (!is_polling_producer() || end - polls.read_at > ticks_in(between_readings_ns)) {
    const std::int64_t cpu_time = read_cpu_time();
    const double work = static_cast<double>(cpu_time - polls.cpu_time) - in_nanoseconds(end - start);
    if (is_polling_producer() && work > most_work_between_polls_ns + between_readings_ns) end_polling_loop();
    // The loop counts from the end of its first poll, where the CPU time is known.
    if (!is_polling_producer()) polls = {.function = function, .start = end, .cpu_time_at_start = cpu_time};
    polls.cpu_time = cpu_time;
    polls.read_at = end;
  }
  polls.end = end;
}

bool is_polling_producer() { return polls.start != 0; }

}  // namespace frametap::recorder
