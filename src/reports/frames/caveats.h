// What must be said beside frame, GPU and display figures: why some are missing, and which are estimates.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/analysis.h"
#include "model/capture.h"

namespace frametap::inline reports {

/// Whether a table's rows are whole streams or single frames.
enum class FrameDetail { streams, frames };

/// Why cells are n/a.
std::vector<std::string> frame_notes(const Analysis& analysis, FrameDetail detail);

std::vector<std::string> frame_caveats(const Analysis& analysis, FrameDetail detail);
/// For the GPU times of ranges and calls.
std::vector<std::string> gpu_caveats(const Analysis& analysis, Api api);
/// Needs the study.
std::vector<std::string> display_caveats(const Analysis& analysis, StreamId stream);

/// Why the main stream's GPU time is an estimate. Empty if it is none.
std::string gpu_time_caveat(const Analysis& analysis);
/// Those of the main stream, as diagnostics.
std::vector<Diagnostic> summary_caveats(const Analysis& analysis);

}  // namespace frametap::inline reports
