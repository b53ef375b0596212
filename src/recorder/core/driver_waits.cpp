#include "recorder/core/driver_waits.h"

#include <utility>

#include "recorder/core/own_work.h"
#include "recorder/stacks/copies.h"

namespace frametap::recorder {
namespace {

/// Between two yields of a waiting loop, a driver only looks at a fence.
constexpr double longest_look_ns = 20'000;

struct CallInProgress {
  InnerTimes times;
  wire::Ticks last_yield_end = 0;
  wire::Ticks unstored_yields_start = 0;  ///< 0 if there are none.
  std::uint32_t inside = 0;
  wire::Ticks early_start = 0;
};
constinit thread_local CallInProgress in_progress;

void store_yields() {
  const wire::Ticks start = std::exchange(in_progress.unstored_yields_start, 0);
  const wire::Ticks duration = in_progress.last_yield_end - start;
  if (start != 0 && duration >= recording.settings.os_threshold)
    store_wide(wire::Kind::wide, static_cast<std::uint32_t>(wire::sched_yield_id), start, duration, in_progress.inside);
}

}  // namespace

void note_yield_inside(std::uint32_t inside, wire::Ticks start, wire::Ticks end) {
  stream.plain_call_limit = 0;
  const bool goes_on = start - in_progress.last_yield_end < ticks_in(longest_look_ns);
  in_progress.times.polling += end - (goes_on ? in_progress.last_yield_end : start);
  // With a threshold of 0, the user has asked for every call.
  if (!goes_on || recording.settings.os_threshold == 0) store_yields();
  if (in_progress.unstored_yields_start == 0) in_progress.unstored_yields_start = start;
  in_progress.last_yield_end = end;
  in_progress.inside = inside;
}

void note_os_call_inside(wire::Ticks duration) {
  stream.plain_call_limit = 0;
  store_yields();
  in_progress.times.in_os += duration;
}

InnerTimes take_inner_times() {
  if (stream.plain_call_limit != 0) return {};
  stream.plain_call_limit = ticks_in(long_call_ns);
  store_yields();
  in_progress.last_yield_end = 0;
  return std::exchange(in_progress.times, {});
}

void give_wait_to_next_call(wire::Ticks start, wire::Ticks end) {
  stream.plain_call_limit = 0;
  in_progress.early_start = start;
  in_progress.times.polling = end - start;
  OwnWork::leave_out(end - start);
}

wire::Ticks take_early_start() { return std::exchange(in_progress.early_start, 0); }

void store_long_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end) {
  const InnerTimes inner = take_inner_times();
  if (end - start >= stream.plain_call_limit && recording_is_on() && !OwnWork::is_around(FRAMETAP_THIS_FRAME))
    mark_past_call(wire::FunctionId{wire::Record{0, call_tag}.name()}, start, end, inner.in_os, {inner.polling});
  store_call(call_tag, start, end);
  take_stack_if_slow(wire::FunctionId{wire::Record{0, call_tag}.name()}, start, end);
}

}  // namespace frametap::recorder
