// The capture that is being made, and the scale that its times are on.
#pragma once

#include "collect/capture_builder.h"
#include "collect/findings.h"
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
  Stops stops;

  [[nodiscard]] Nanoseconds now() const { return scale.to_time(wire::read_clock(settings.clock)); }

  /// Writes the findings, and how far the recording has got by `time`.
  void write_progress(Nanoseconds time, Nanoseconds overhead, std::uint64_t lost_events);
};

}  // namespace frametap::inline collect
