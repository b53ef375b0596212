// All that is concluded about each stream's frames: what limits them, how they are paced, and why the slow ones are
// slow.
#pragma once

#include <optional>

#include "analysis/frames/frame_costs.h"
#include "analysis/frames/frame_profile.h"
#include "analysis/frames/verdict.h"
#include "analysis/path/gpu_steps.h"
#include "analysis/path/path_study.h"
#include "analysis/selection.h"

namespace frametap::inline analysis {

struct StreamStudy {
  FrameRange range;
  FrameSample sample;
  FrameProfile normal;
  ThreadId presenter{};  ///< Of most typical frames.
  Breakdown typical;     ///< Of the presenting thread.
  std::map<ThreadId, ThreadOnPath> on_path;
  Budget budget;
  Pacing pacing;
  Verdict verdict = Verdict::no_frames;
  std::optional<std::uint64_t> missed_vsyncs;
  std::optional<UnfinishedFrame> unfinished;  ///< If the app hung in this stream, and its last frame is selected.
  /// The waits that the frame was left in: the presenting thread's, and then that of each waker. For a signal, the
  /// waker is the thread that had always given it.
  std::vector<Wait> unfinished_waits;
  std::map<ThreadId, std::vector<StackSample>> unfinished_samples;  ///< Those of these threads since.
};

class FrameStudy {
 public:
  /// Over all streams, only so many of the slowest frames are taken apart.
  static constexpr std::size_t most_explained = 50'000;

  FrameStudy(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs,
             bool explains_slow_frames);

  FrameStudy(const FrameStudy&) = delete;

  /// Every span, whatever the selection.
  void add(const SpanBatch& batch) { profiles_.add(batch); }
  void finish(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs,
              const std::function<const CallStacks&()>& stacks);

  [[nodiscard]] const StreamStudy& of(StreamId stream) const { return streams_[stream]; }
  /// The slow frames of all streams, slowest first, and then those in which the app was loading.
  [[nodiscard]] const std::vector<FrameRef>& slow_frames() const { return slow_; }
  /// Null beyond most_explained.
  [[nodiscard]] const FrameProfile* profile_of(FrameRef frame) const { return profiles_.of(frame); }
  /// Null if no other thread held the slow frame up.
  [[nodiscard]] const Holdup* holdup_of(FrameRef frame) const;
  /// False where the GPU times of ranges and calls mean little.
  [[nodiscard]] bool trusts_gpu_ranges() const { return trusts_gpu_ranges_; }
  [[nodiscard]] bool is_loading(FrameRef frame) const { return frame.index < streams_[frame.stream].sample.loaded; }

 private:
  void choose_profiles(const CaptureReader& reader);
  void conclude(StreamId id, const FrameCosts& costs, std::size_t first_typical,
                const std::function<const CallStacks&()>& stacks);
  void add_samples(const CaptureReader& reader);

  const Capture& capture_;
  bool explains_slow_frames_;
  bool trusts_gpu_ranges_;
  FrameProfileFold profiles_;
  GpuSteps gpu_steps_;  ///< Of the typical frames, stream after stream.
  ById<StreamId, StreamStudy> streams_;
  std::optional<WaitGraph> waits_;
  std::map<StreamId, PathStudy> paths_;
  std::map<std::pair<StreamId, std::uint32_t>, Holdup> holdups_;
  std::vector<FrameRef> slow_;
};

}  // namespace frametap::inline analysis
