// Where a typical frame's time goes.
#pragma once

#include <algorithm>
#include <optional>

#include "analysis/frames/frame_profile.h"

namespace frametap::inline analysis {

/// Times are means for one frame.
struct Breakdown {
  /// A kind of time, and the call that has most of it.
  struct Share {
    Nanoseconds time{};
    NameId call = no_name;
    Nanoseconds in_call{};

    void add(NameId name, Nanoseconds amount);
  };

  Nanoseconds frame{};
  /// The shares and `work` add up to the frame.
  Share graphics_wait;  ///< In blocking graphics calls, or waiting inside any.
  Share timer;
  Share lock;
  Share events;
  Share io;
  Share producer;         ///< Waiting for a camera, or for another stream's producer.
  Nanoseconds blocked{};  ///< In no recorded call.
  Nanoseconds work{};     ///< The rest: the app's code, and the calls that do not wait.

  Share graphics_work;  ///< The part of `work` that is in graphics calls.
  /// The part of `graphics_wait` that is known not to be work: the thread was blocked, or it only spun.
  Nanoseconds graphics_idle{};
  Nanoseconds on_socket{};  ///< The part of that in poll and its like, which is how a driver waits for a window system.

  /// The part of `graphics_wait` in which the thread was at work in the kernel, as when it sends pixels to an X server.
  Nanoseconds in_kernel{};

  Nanoseconds for_flip{};  ///< The part of `graphics_wait` in which the app itself waits for a page flip.
  bool has_states = false;
  Nanoseconds runnable{};
  std::optional<ThreadId> busiest_other;
  Nanoseconds busiest_other_busy{};
  /// Another thread sleeps, or waits for input, once in each frame and for most of it: a camera's, say.
  bool has_pacing_thread = false;
  /// Another thread that waits for a stream's producer for most of each frame.
  std::optional<ThreadId> thread_for_producer;

  struct Gpu {
    Nanoseconds busy;
    Nanoseconds certain;
  };
  std::optional<Gpu> gpu;

  [[nodiscard]] Nanoseconds certain_gpu() const { return gpu ? gpu->certain : Nanoseconds{}; }
  /// A driver may spin while it waits, so time in a wait is the GPU's first, whatever the thread's state.
  [[nodiscard]] Nanoseconds wait_for_gpu() const { return std::min(graphics_wait.time - in_kernel, certain_gpu()); }
  [[nodiscard]] Nanoseconds unexplained_wait() const {
    return std::min(graphics_wait.time - in_kernel - wait_for_gpu(), graphics_idle);
  }
  /// `work`, and the rest of `graphics_wait`, which is the driver's own.
  [[nodiscard]] Nanoseconds cpu() const { return work + graphics_wait.time - wait_for_gpu() - unexplained_wait(); }
};

/// `timed` adds up those of the typical frames whose GPU time was measured, and may have none.
Breakdown break_down(const Capture& capture, const FrameProfile& typical, const FrameProfile& timed);

}  // namespace frametap::inline analysis
