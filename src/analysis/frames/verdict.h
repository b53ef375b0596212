// What limits a stream's frame rate.
#pragma once

#include "analysis/path/budget.h"

namespace frametap::inline analysis {

enum class Bound { unknown, cpu, gpu, vsync, sleep, io };

enum class Verdict {
  no_frames,
  nothing_to_go_by,
  wait_not_explained,  ///< A thread on the path waits, and it is not known for what.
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

/// `has_evidence` says that the capture has thread states or OS calls.
Verdict judge(const Budget& budget, ThreadId presenter, bool has_evidence);

Bound bound_of(Verdict verdict);

}  // namespace frametap::inline analysis
