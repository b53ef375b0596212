// Lays the selected part of a capture out for a timeline viewer.
#pragma once

#include "analysis/analysis.h"
#include "export/timeline/trace_writer.h"

namespace frametap::inline exports {

inline constexpr unsigned folds_of_trace = needs::frame_costs;

/// Says whether a writer has any use for what lies between two times.
using TimeFilter = std::function<bool(Nanoseconds start, Nanoseconds end)>;

/// With `only`, most of what it refuses is not laid out.
void write_trace(const Analysis& analysis, TraceWriter& writer, const TimeFilter& only = nullptr);

}  // namespace frametap::inline exports
