// All that is concluded about each stream's frames: what limits them, how they are paced, and why the slow ones are
// slow.
#pragma once

#include <optional>

#include "analysis/frames/frame_costs.h"
#include "analysis/frames/frame_profile.h"
#include "analysis/frames/verdict.h"
#include "analysis/selection.h"

namespace frametap::inline analysis {

struct StreamStudy {
  FrameRange range;
  FrameSample sample;
  FrameProfile normal;
  Breakdown typical;
  Pacing pacing;
  Verdict verdict = Verdict::no_frames;
  std::optional<std::uint64_t> missed_vsyncs;
  std::optional<UnfinishedFrame> unfinished;    ///< If the app hung in this stream, and its last frame is selected.
  std::vector<StackSample> unfinished_samples;  ///< Those of its thread since.
};

class FrameStudy {
 public:
  /// Over all streams, only so many of the slowest frames are taken apart.
  static constexpr std::size_t most_explained = 50'000;

  FrameStudy(const Capture& capture, const Selection& selection, const FrameCosts& costs, bool explains_slow_frames);

  /// Every span, whatever the selection.
  void add(const SpanBatch& batch) { profiles_.add(batch); }
  void finish(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs);

  [[nodiscard]] const StreamStudy& of(StreamId stream) const { return streams_[stream]; }
  /// The slow frames of all streams, slowest first.
  [[nodiscard]] const std::vector<FrameRef>& slow_frames() const { return slow_; }
  /// Null beyond most_explained.
  [[nodiscard]] const FrameProfile* profile_of(FrameRef frame) const { return profiles_.of(frame.stream, frame.index); }

 private:
  void add_samples(const CaptureReader& reader);

  const Capture& capture_;
  bool explains_slow_frames_;
  FrameProfileFold profiles_;
  ById<StreamId, StreamStudy> streams_;
  std::vector<FrameRef> slow_;
};

}  // namespace frametap::inline analysis
