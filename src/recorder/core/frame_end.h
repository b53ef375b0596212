// What happens at the end of a frame, whatever ends it.
#pragma once

#include "recorder/core/recording.h"

namespace frametap::recorder {

inline bool is_frame_marker(wire::FunctionId function) {
  return recording.settings.frame_marker == static_cast<wire::Label>(function);
}

/// The marker of --frame-marker ran from `start` to `end`.
void end_marked_frame(wire::Ticks start, wire::Ticks end);

/// Tells the collector if the process has loaded CUDA or OpenCL. It looks only now and then.
void look_for_compute_libraries(wire::Ticks time);

}  // namespace frametap::recorder
