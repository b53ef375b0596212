// Divides a stored file into frames: by the marker that the user names, or else by the steps of the app's loops.
#pragma once

#include <memory>
#include <string>

#include "model/frame_marker.h"
#include "model/spans.h"

namespace frametap::inline importers {

/// Fails if the capture has no span with the marker's name, or nothing to count with `marker.every`. With no marker, a
/// capture that has no loop to add is given back as it is.
std::unique_ptr<CaptureReader> with_frames(std::unique_ptr<CaptureReader> reader, const FrameMarker& marker = {});

/// A file of Kit's that has no frames gets them from the zone that ends each. Any other is given back as it is.
std::unique_ptr<CaptureReader> with_kit_frames(std::unique_ptr<CaptureReader> reader);

}  // namespace frametap::inline importers
