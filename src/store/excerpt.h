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

/// The presents that lie wholly between these times.
FrameIndices frames_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end);

/// What an excerpt keeps. An empty list keeps all.
struct Cut {
  Nanoseconds begin{};
  Nanoseconds end{};
  /// What becomes of a span that crosses one of the two. Except with `left_out`, the present before the first frame is
  /// kept too, to give that frame its time.
  enum class Edges {
    left_out,
    by_start,  ///< As a filter has it.
    kept,      ///< The values that counters had at `begin` are kept too.
  } edges = Edges::by_start;
  ById<ThreadId, bool> threads;
  ById<NameId, bool> names;
  ById<QueueId, bool> queues;
  std::vector<Diagnostic> diagnostics;  ///< Beside those of the whole capture.
};

/// GPU work goes by when it was issued. Of the names and the code, it has only what its rows refer to. Returns the
/// errno of a write that failed, or 0.
int write_excerpt(const CaptureReader& reader, RunInfo run, const Cut& cut, Descriptor file);

}  // namespace frametap::store
