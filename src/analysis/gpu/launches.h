// CUDA's work on the GPU, with the calls that launched it and the NVTX ranges around those.
#pragma once

#include "analysis/calls/nesting.h"

namespace frametap::inline analysis {

/// An NVTX range of either style.
struct OpenRange {
  Span span;
  std::uint64_t number;             ///< From 1, as in nvtx_pushpop_trace. Started ranges follow the pushed ones.
  std::vector<std::uint64_t> path;  ///< The numbers of the ranges around it.
  std::uint64_t children = 0;
};

struct LaunchQuery {
  bool kernels = false;
  bool memory = false;
  bool needs_ranges = false;    ///< Otherwise the work comes in any order.
  bool matches_ranges = false;  ///< --match is left to the caller, since it is about their names too.
};

using RangesAround = std::vector<const OpenRange*>;

/// Shows `visit` the selected work, with the ranges that the launching thread was in,
/// outermost first. `ended` gets each range once no more work can be in it.
void for_each_launch(const CaptureReader& reader, const Selection& selection, LaunchQuery query,
                     const std::function<void(const GpuOperation&, const RangesAround&)>& visit,
                     const std::function<void(const OpenRange&)>& ended = nullptr);

}  // namespace frametap::inline analysis
