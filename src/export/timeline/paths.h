// Draws the critical paths of frames in a trace.
#pragma once

#include <vector>

#include "analysis/analysis.h"
#include "analysis/path/critical_path.h"
#include "analysis/path/gpu_steps.h"
#include "export/timeline/trace.h"
#include "export/timeline/tracks.h"

namespace frametap::inline exports {

class PathTracks {
 public:
  /// Of each stream, it takes the slowest frames and the first ones, up to a limit.
  PathTracks(const Analysis& analysis, const TimeFilter& only);

  void add(const StateSpan& span) { gpu_.add(analysis_.frame_costs->with_spins(span)); }
  void add(const GpuWork& work) { gpu_.add(work); }
  /// A stream whose path never leaves its presenting thread gets no track.
  void write(Tracks& tracks) const;

 private:
  const Analysis& analysis_;
  std::vector<FrameRef> frames_;  ///< By stream, and then in order.
  GpuSteps gpu_;
};

}  // namespace frametap::inline exports
