// Which frames of a stream are unusually slow, and which stand for the rest.
#pragma once

#include <cstdint>
#include <vector>

#include <functional>
#include "analysis/frames/frames.h"

namespace frametap::inline analysis {

/// The lists are of indices into FrameStream::presents.
struct FrameSample {
  Nanoseconds median{};
  Nanoseconds spread{};  ///< From the lower quartile to the upper.
  Nanoseconds pace{};    ///< The mean time of the selected frames that are not slow, if there are any.
  /// The presents begin at an even pace, and the display rounds their ends to its refreshes.
  bool has_own_beat = false;
  std::uint32_t loaded = 0;            ///< The index of the first frame after the start-up.
  bool is_average = false;             ///< `pace` and `typical` are of the slow frames too.
  std::vector<std::uint32_t> slow;     ///< Among the selected frames, slowest first.
  std::vector<std::uint32_t> loading;  ///< The same for those of the start-up, which are not in `slow`.
  std::vector<std::uint32_t> typical;  ///< Spread over the selected frames.
  std::vector<std::uint32_t> normal;   ///< What a slow frame is held against. A short selection borrows its neighbours.
};

/// The work that went into the frame with this index.
using FrameCost = std::function<Nanoseconds(std::size_t)>;

/// Everything is empty if the range has no frame time. `most_sampled` limits `typical` and `normal`.
/// `gpu_time` is what the GPU certainly takes for a median frame, or 0.
/// `start_up_cost` is null unless the stream may have the frames of a start-up.
FrameSample sample_frames(const FrameStream& stream, FrameRange selected, Nanoseconds gpu_time,
                          std::size_t most_sampled, const FrameCost& start_up_cost);

/// Whether the stream's first frames are those of the app's start.
inline bool began_at_launch(const Capture& capture, const FrameStream& stream) {
  // The frame in which a process was stopped must not be set aside.
  return !capture.is_imported() && capture.run.stops.empty() && stream.first_frame == 1 &&
         capture.progress.begin == Nanoseconds{};
}

}  // namespace frametap::inline analysis
