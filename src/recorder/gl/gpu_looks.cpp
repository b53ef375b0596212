// The part of GpuTimer that chooses the moments at which it looks for results.
#include <algorithm>
#include <utility>

#include "recorder/core/driver_waits.h"
#include "recorder/core/recording.h"
#include "recorder/gl/gpu_timer.h"

namespace frametap::recorder {

bool GpuTimer::may_look() {
  constexpr std::uint32_t most_room_times = 32;
  if (!schedule_.is_resting(now())) return true;
  return is_crowded() && (room_times_ == most_room_times || !make_room(2 * room_times_));
}

void GpuTimer::charge(wire::Ticks cost) {
  const wire::Ticks time = now();
  schedule_.charge(cost, time);
  if (cost >= ticks_in(1e6) && !stall_is_the_presents_)
    store_wide(wire::Kind::stall, static_cast<std::uint32_t>(wire::Stall::for_driver), time - cost, cost);
  // Making a query waits for the driver's thread too, and many are in flight between two looks that are far apart.
  if (schedule_.is_resting(time + ticks_in(10e6))) queries_.reserve(1024);
}

void GpuTimer::collect_before_present() {
  if (schedule_.moment() != LookSchedule::before_present || frames_to_skip_ > 0 || !may_look()) return;
  const wire::Ticks start = now();
  stall_before_present_ = collect(Look::at_older);
  const wire::Ticks stall = stall_before_present_.value_or(0);
  // An app that waits in its presents anyway has only done so a little sooner.
  stall_is_the_presents_ = stall >= ticks_in(long_call_ns) && usual_present_ >= stall / 2;
  if (stall_is_the_presents_) {
    give_wait_to_next_call(start, now());
  } else if (stall_before_present_) {
    charge(stall);
  }
}

void GpuTimer::collect_after_frame(wire::Ticks present) {
  last_frame_ = now();
  leaves_frame_out_ = !questions_.allows_frame(last_frame_, ticks_in(200e6));
  std::optional<wire::Ticks> stall = std::exchange(stall_before_present_, std::nullopt);
  if (stall_is_the_presents_) charge(present - std::min(present, usual_present_));
  stall_is_the_presents_ = false;
  const bool is_due =
      frames_to_skip_ == 0 && !stall && (present == 0 || schedule_.moment() == LookSchedule::after_present);
  if (stall.value_or(0) < ticks_in(long_call_ns)) usual_present_ = present;
  if (is_due && may_look()) {
    stall = collect(Look::at_older);
    if (stall) charge(*stall);
  }
  if (frames_to_skip_ > 0) --frames_to_skip_;
  // In these frames the driver's queue fills again, and the last shows how long a present takes if left alone.
  if (present != 0 && stall.value_or(0) >= ticks_in(long_call_ns)) frames_to_skip_ = 3;
}

void GpuTimer::collect_after_flush(Look look) {
  const wire::Ticks time = now();
  if (look == Look::at_all) last_wait_ = time;
  // The app has then just waited for the driver itself, so asking costs nothing.
  if (look != Look::at_all && !may_look()) return;
  const bool has_frames = time - last_frame_ < ticks_in(100e6);
  if (batches_.size() < 64 && !is_crowded() && (has_frames || time - last_look_ <= ticks_in(1e6))) return;
  if (const std::optional<wire::Ticks> stall = collect(look); stall && look != Look::at_all) charge(*stall);
}

}  // namespace frametap::recorder
