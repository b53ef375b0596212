// Gives frames to a file that was recorded without a frame marker, by the ends of one of its zones, ranges or calls.
#pragma once

#include <memory>
#include <string>

#include "model/spans.h"

namespace frametap::inline importers {

[[nodiscard]] bool has_span_named(const Capture& capture, const std::string& name);

/// Fails if the capture has no such span.
std::unique_ptr<CaptureReader> with_frame_marker(std::unique_ptr<CaptureReader> reader, const std::string& marker);

/// A file of Kit's that has no frames gets them from the zone that ends each. Any other is given back as it is.
std::unique_ptr<CaptureReader> with_kit_frames(std::unique_ptr<CaptureReader> reader);

}  // namespace frametap::inline importers
