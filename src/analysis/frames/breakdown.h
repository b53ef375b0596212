// What a thread does with its time in a typical frame.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "analysis/frames/frame_profile.h"

namespace frametap::inline analysis {

enum class TimeUse : std::uint8_t {
  code,
  driver,
  kernel,
  cpu_wait,
  // In a graphics call that may be waiting for the GPU or the display. The GPU accounts for them in this order.
  graphics_idle,
  window_socket,  ///< It is in poll or its like, which is how a driver waits for a window system.
  flip,           ///< The app itself waits for a page flip.
  graphics_runnable,
  graphics_busy,  ///< It runs in a call that blocks by design, and so either works or spins.
  // Other waits.
  sleep,
  events,  ///< Until a descriptor is ready.
  io,
  camera,   ///< Or another producer of a stream.
  polling,  ///< It spins, yields or naps until another thread is done.
  unknown,
};

/// Times are means for one frame.
struct Breakdown {
  struct Part {
    TimeUse use;
    NameId call;
    Nanoseconds time;
  };
  struct Gpu {
    Nanoseconds busy;
    Nanoseconds certain;
  };

  Nanoseconds frame{};
  std::vector<Part> parts;  ///< They add up to the frame.
  bool has_states = false;
  std::optional<Gpu> gpu;

  /// Of the uses from the first to the last.
  [[nodiscard]] Nanoseconds of(TimeUse first, TimeUse last) const;
  [[nodiscard]] Nanoseconds of(TimeUse use) const { return of(use, use); }
  /// The call that has most of that time, and how much.
  [[nodiscard]] std::pair<NameId, Nanoseconds> main_call(TimeUse first, TimeUse last) const;
  [[nodiscard]] Nanoseconds work() const { return of(TimeUse::code, TimeUse::cpu_wait); }
  [[nodiscard]] Nanoseconds graphics_wait() const { return of(TimeUse::graphics_idle, TimeUse::graphics_busy); }
  [[nodiscard]] Nanoseconds certain_gpu() const { return gpu ? gpu->certain : Nanoseconds{}; }
};

/// At most `most_blocked` of each frame is taken to be blocked outside recorded calls.
Breakdown break_down(const Capture& capture, const FrameProfile& profile,
                     Nanoseconds most_blocked = Nanoseconds::max());

}  // namespace frametap::inline analysis
