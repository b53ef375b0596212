// Which frames of a stream are unusually slow, and which stand for the rest.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/frames/frames.h"

namespace frametap::inline analysis {

/// The lists are of indices into FrameStream::presents.
struct FrameSample {
  Nanoseconds median{};
  Nanoseconds spread{};  ///< From the lower quartile to the upper.
  Nanoseconds pace{};    ///< The mean time of the selected frames that are not slow, if there are any.
  /// The presents begin at an even pace, and the display rounds their ends to its refreshes.
  bool has_own_beat = false;
  bool is_average = false;             ///< `pace` and `typical` are of the slow frames too.
  std::vector<std::uint32_t> slow;     ///< Among the selected frames, slowest first.
  std::vector<std::uint32_t> typical;  ///< Spread over the selected frames.
  std::vector<std::uint32_t> normal;   ///< What a slow frame is held against. A short selection borrows its neighbours.
};

/// Everything is empty if the range has no frame time. `sample_size` limits `typical` and `normal`.
/// `gpu_time` is what the GPU certainly takes for a median frame, or 0.
FrameSample sample_frames(const FrameStream& stream, FrameRange selected, Nanoseconds gpu_time,
                          std::size_t sample_size);

}  // namespace frametap::inline analysis
