// What limits a stream's frame rate.
#pragma once

#include "analysis/frames/breakdown.h"
#include "analysis/frames/pacing.h"

namespace frametap::inline analysis {

enum class Bound { unknown, cpu, gpu, vsync, sleep, io };

enum class Verdict {
  no_frames,
  nothing_to_go_by,
  wait_not_explained,  ///< The thread waits in a graphics call, and not provably for the GPU or the display.
  own_thread,
  other_thread,
  gpu_saturated,
  gpu_in_turn,  ///< The CPU and the GPU wait for each other, and the GPU's turn is the longer.
  vsync,
  sleep,
  io,
  producer,  ///< A camera, or another producer of a stream.
  window_system,
};

Verdict judge(const Breakdown& typical, const Pacing& pacing, bool has_waits);

Bound bound_of(Verdict verdict);

}  // namespace frametap::inline analysis
