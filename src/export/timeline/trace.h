// Lays the selected part of a capture out for a timeline viewer.
#pragma once

#include "analysis/analysis.h"
#include "export/timeline/trace_writer.h"

namespace frametap::inline exports {

inline constexpr unsigned folds_of_trace = needs::frame_costs;

void write_trace(const Analysis& analysis, TraceWriter& writer);

}  // namespace frametap::inline exports
