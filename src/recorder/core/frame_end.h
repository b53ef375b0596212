// What happens at the end of a frame, whatever ends it.
#pragma once

#include "recorder/core/recording.h"

namespace frametap::recorder {

inline bool is_frame_marker(wire::FunctionId function) {
  return recording.settings.frame_marker == static_cast<wire::Label>(function);
}

/// Whether a range, a zone or a label has the frame marker's name. No Python function is then the marker.
[[gnu::visibility("hidden")]] extern constinit std::atomic<bool> marker_is_annotated;

/// The marker of --frame-marker ran from `start` to `end`.
void end_marked_frame(wire::Ticks start, wire::Ticks end);

/// The same where the marker is a Python function.
void count_marker(wire::Ticks start, wire::Ticks end);

/// Tells the collector if the process has loaded CUDA or OpenCL. It looks only now and then.
void look_for_compute_libraries(wire::Ticks time);

}  // namespace frametap::recorder
