// Writes a stretch of a capture as a capture of its own. Times and frame numbers stay as they are.
#pragma once

#include "base/file.h"
#include "model/spans.h"

namespace frametap::store {

/// Indices into FrameStream::presents, from `first` up to but not including `last`.
struct FrameIndices {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The presents that an excerpt between these times has.
FrameIndices frames_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end);

/// Keeps the spans and frames that lie wholly between `begin` and `end`, and the GPU work that was issued between them.
/// The diagnostics are those of the whole capture. Returns the errno of a write that failed, or 0.
int write_excerpt(const CaptureReader& reader, const RunInfo& run, Nanoseconds begin, Nanoseconds end, Descriptor file);

}  // namespace frametap::store
