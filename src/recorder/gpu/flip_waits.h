// Takes out of the GPU's time what it spent waiting for a buffer to come off the screen.
//
// With two buffers, a driver may let the app run on after a swap, and hold the GPU back instead, at the frame's first
// work on the window. That lies between two timestamps like any other work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "wire/record.h"

namespace frametap::recorder {

/// Where in a piece of GPU work the frame first touches its window.
enum class WindowWork : std::uint8_t { none, somewhere, at_start, only_a_clear };

/// Either is 0 if it is not known.
struct Refreshes {
  wire::Ticks period;
  wire::Ticks vblank;  ///< Any recent one.
};

class FlipWaits {
 public:
  explicit FlipWaits(wire::Ticks millisecond) : millisecond_(millisecond) {}

  /// Whether the first work on the window has lately been so long that it should have a piece of its own.
  [[nodiscard]] bool is_suspected() const { return suspected_for_ > 0; }

  /// Takes every measured piece in order. Returns when its work began, or nothing if it waited for an unknown time.
  std::optional<wire::Ticks> start_of_work(WindowWork place, wire::Ticks start, wire::Ticks end, Refreshes refreshes) {
    const wire::Ticks length = end - start;
    busy_in_cycle_ += length;
    if (place == WindowWork::none) return start;
    const wire::Ticks cycle = end - last_end_;
    const bool never_idled = busy_in_cycle_ >= cycle - cycle / 50;
    last_end_ = end;
    busy_in_cycle_ = 0;
    shortest_ = std::min(shortest_, length);
    suspected_for_ = length >= 2 * millisecond_ ? frames_of_suspicion : suspected_for_ - (is_suspected() ? 1 : 0);

    // No GPU takes milliseconds to clear a window.
    if (place == WindowWork::only_a_clear) {
      const bool has_waited = length > std::min(shortest_, millisecond_) + millisecond_;
      return has_waited ? end - std::min(shortest_, millisecond_ / 10) : start;
    }
    // A run's first frame has no flip to wait for, so real work has been seen at its true length.
    const auto [period, vblank] = refreshes;
    const std::uint64_t frame = ++frames_;
    if (held_for_ > 0) --held_for_;
    if (place == WindowWork::somewhere || length < shortest_ + millisecond_) return start;
    const bool is_held_by_display = never_idled && keeps_beat(cycle, period);
    if (period == 0 || vblank == 0) {
      // The first frames have no beat yet, and a hiccup breaks it. They must not be all that is left to report.
      const bool looks_held = length > 4 * shortest_ + 4 * millisecond_ && length < shortest_ + 17 * millisecond_;
      if (is_held_by_display) held_for_ = frames_of_suspicion;
      return held_for_ > 0 || (frame <= frames_without_beat && looks_held) ? std::nullopt : std::optional(start);
    }

    const wire::Ticks since_vblank = end >= vblank ? (end - vblank) % period : period - 1 - (vblank - end - 1) % period;
    const wire::Ticks off_shortest = std::max(since_vblank, shortest_) - std::min(since_vblank, shortest_);
    const bool is_as_usual = length - since_vblank <= period && off_shortest < shortest_ / 10 + millisecond_ / 8;
    return since_vblank < length && (is_held_by_display || is_as_usual) ? end - since_vblank : start;
  }

 private:
  /// A display that gives no rate is taken to have one of the usual ones.
  [[nodiscard]] bool keeps_beat(wire::Ticks cycle, wire::Ticks period) const {
    const auto is_multiple_of = [cycle](wire::Ticks step) {
      return cycle > step / 2 && std::min(cycle % step, step - cycle % step) < step / 200;
    };
    if (period != 0) return is_multiple_of(period);
    return std::ranges::any_of(std::initializer_list<wire::Ticks>{60, 75, 120, 144, 165, 240}, [&](wire::Ticks hertz) {
      const wire::Ticks step = 1000 * millisecond_ / hertz;
      return cycle < step * 3 / 2 && is_multiple_of(step);
    });
  }

  static constexpr std::uint64_t frames_without_beat = 3;
  static constexpr std::uint32_t frames_of_suspicion = 256;

  wire::Ticks millisecond_;
  wire::Ticks shortest_ = UINT64_MAX / 2;
  wire::Ticks last_end_ = 0;
  wire::Ticks busy_in_cycle_ = 0;
  std::uint64_t frames_ = 0;
  std::uint32_t suspected_for_ = 0;
  std::uint32_t held_for_ = 0;
};

}  // namespace frametap::recorder
