// Runs the folds that a set of reports needs. Those of the summaries share one pass over the spans.
#pragma once

#include <optional>

#include "analysis/durations.h"
#include "analysis/frame_map.h"
#include "analysis/selection.h"
#include "analysis/waits.h"

namespace frametap {

/// Bits that name the folds.
namespace needs {
inline constexpr unsigned nothing = 0, durations = 1, waits = 2, frame_calls = 4;
}

/// The results of folds that were not asked for are empty.
struct Analysis {
  Analysis(const CaptureReader& source, const Filter& chosen, unsigned folds);

  const CaptureReader& reader;
  const Capture& capture;
  Filter filter;
  Selection selection;

  ById<NameId, DurationStats> durations;
  Waits waits;
  std::optional<FrameCallFold> frame_calls;
};

}  // namespace frametap
