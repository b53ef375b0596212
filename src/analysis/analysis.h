// Runs the folds that a set of reports needs. They share one pass over the spans.
#pragma once

#include <optional>

#include "analysis/calls/durations.h"
#include "analysis/calls/waits.h"
#include "analysis/frames/frame_study.h"
#include "analysis/selection.h"
#include "analysis/sensors.h"
#include "analysis/stacks/call_stacks.h"

namespace frametap::inline analysis {

/// Bits that name the folds.
namespace needs {
inline constexpr unsigned nothing = 0, durations = 1, waits = 2, frame_calls = 4, gpu_durations = 8, frame_costs = 16;
/// Both include frame_costs, and the second includes the first.
inline constexpr unsigned study = 32, causes = 64;
/// Not a fold: the report reads the arguments of calls or kernels, so an importer must not skip them.
inline constexpr unsigned arguments = 128;
}  // namespace needs

/// Of a device's selected batches of GPU work.
struct GpuTotals {
  Nanoseconds busy{};
  Nanoseconds certain{};
  std::uint64_t not_measured = 0;
};

/// The results of folds that were not asked for are empty.
struct Analysis {
  Analysis(const CaptureReader& source, const Filter& chosen, unsigned folds);

  /// From `durations` or `gpu_durations`, as the name's category has it.
  [[nodiscard]] const DurationStats& durations_of(NameId name) const {
    return (is_on_gpu(capture.names[name].category) ? gpu_durations : durations)[name];
  }

  /// They are read when they are first asked for.
  [[nodiscard]] const CallStacks& stacks() const { return stacks_ ? *stacks_ : stacks_.emplace(reader); }
  [[nodiscard]] const Sensors& sensors() const { return sensors_ ? *sensors_ : sensors_.emplace(reader); }
  /// From the start of the main stream's first selected frame to the end of its last, or else all that is selected.
  [[nodiscard]] Interval measured_time() const;
  /// In joules, for each of the main stream's selected frames for which it is known.
  [[nodiscard]] std::vector<double> frame_energies() const;

  const CaptureReader& reader;
  const Capture& capture;
  Nanoseconds origin;  ///< Added to a time where it is shown.
  Filter filter;
  Selection selection;

  ById<NameId, DurationStats> durations;
  ById<NameId, DurationStats> gpu_durations;
  ById<QueueId, GpuTotals> gpu_totals;  ///< With gpu_durations.
  Waits waits;
  std::optional<FrameCallFold> frame_calls;
  std::optional<FrameCosts> frame_costs;
  std::optional<FrameStudy> study;

 private:
  mutable std::optional<CallStacks> stacks_;
  mutable std::optional<Sensors> sensors_;
};

}  // namespace frametap::inline analysis
