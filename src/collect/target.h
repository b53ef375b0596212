// The capture that is being made, and the scale that its times are on.
#pragma once

#include "collect/capture_builder.h"
#include "collect/findings.h"
#include "collect/overhead.h"
#include "collect/sources/gpu/gpu_names.h"
#include "collect/sources/gpu/rasterizers.h"
#include "collect/sources/scheduler/stops.h"
#include "collect/transport/tick_scale.h"
#include "collect/window.h"
#include "live/recent.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {

struct Target {
  wire::Settings settings;
  RunInfo run;
  TickScale scale;
  Window window;
  CaptureBuilder builder;
  Findings findings;
  live::Recent recent;
  Rasterizers rasterizers;
  GpuNames gpus;
  Stops stops;
  Overhead overhead;

  // What the sources tell the collector, and each other.
  Progress progress;                    ///< They keep its lost events up to date.
  std::optional<Nanoseconds> reached;   ///< How far the recording has got, if that is not now().
  std::vector<ProcessId> gone;          ///< The processes that have ended, and are not forgotten yet.
  std::optional<ThreadId> lock_holder;  ///< It holds a lock that a frame has waited for for very long.
  std::string gl_renderer;
  bool names_code_at_end = true;  ///< A flight recording names it for each save instead.
  bool is_busy = false;
  bool is_finishing = false;
  bool is_past_a_phase = false;  ///< A benchmark's phase has ended and no other has begun, so no frames are due.

  [[nodiscard]] Nanoseconds now() const { return scale.to_time(wire::read_clock(settings.clock)); }
  /// Converts ticks that the app wrote. They may be damaged, so the result is never later than now.
  [[nodiscard]] Nanoseconds past_time(wire::Ticks ticks) const {
    return scale.to_time(std::min(ticks, wire::read_clock(settings.clock)));
  }
  /// After a change to `run`.
  void write_run() { builder.writer().describe(run); }
};

}  // namespace frametap::inline collect
