#include "analysis/frames/frame_study.h"

#include <algorithm>

namespace frametap::inline analysis {

FrameStudy::FrameStudy(const Capture& capture, const Selection& selection, const FrameCosts& costs,
                       bool explains_slow_frames)
    : capture_(capture),
      explains_slow_frames_(explains_slow_frames),
      profiles_(capture),
      streams_(capture.streams.size()) {
  const std::optional<UnfinishedFrame>& unfinished = capture.run.unfinished_frame;
  // A typical frame is the mean of up to 101, and of fewer where there are many streams.
  const std::size_t sample_size = std::clamp<std::size_t>(10'000 / std::max<std::size_t>(streams_.size(), 1), 5, 101);
  for (const StreamId id : streams_.ids()) {
    StreamStudy& study = streams_[id];
    study.range = selection.frames_of(capture.streams[id]);
    const Nanoseconds gpu_time =
        median_of(measured_in(study.range, [&](std::size_t index) { return costs.gpu_certain(id, index); }));
    study.sample = sample_frames(capture.streams[id], study.range, gpu_time, sample_size);
    if (unfinished && unfinished->stream == id && study.range.size() > 0 &&
        study.range.last == capture.streams[id].presents.size())
      study.unfinished = unfinished;
    for (const auto* indices : {&study.sample.typical, &study.sample.normal}) {
      for (const std::uint32_t index : *indices) profiles_.choose(id, index, {});
    }
    for (const std::uint32_t index : study.sample.slow) slow_.push_back({id, index});
  }

  const auto time_of = [&](FrameRef frame) { return frame_time(capture.streams[frame.stream], frame.index); };
  std::stable_sort(slow_.begin(), slow_.end(), [&](FrameRef a, FrameRef b) { return time_of(a) > time_of(b); });
  for (std::size_t rank = 0; explains_slow_frames && rank < std::min(slow_.size(), most_explained); ++rank) {
    const FrameRef frame = slow_[rank];
    profiles_.choose(frame.stream, frame.index, (time_of(frame) - streams_[frame.stream].sample.median) / 1000);
  }
  profiles_.begin();
}

void FrameStudy::add_samples(const CaptureReader& reader) {
  const std::optional<UnfinishedFrame>& hung = capture_.run.unfinished_frame;
  const bool has_hung = hung && streams_[hung->stream].unfinished;
  if (slow_.empty() && !has_hung) return;
  const Present last = has_hung ? capture_.streams[hung->stream].presents.back() : Present{};
  for_each_row<StackSample>(reader, [&](const StackSample& sample) {
    profiles_.add(sample);
    if (has_hung && sample.thread == last.thread && sample.time >= last.end && sample.time <= last.end + hung->time)
      streams_[hung->stream].unfinished_samples.push_back(sample);
  });
}

void FrameStudy::finish(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs) {
  for_each_row<StateSpan>(reader, [&](const StateSpan& span) { profiles_.add(costs.with_spins(span)); });
  if (explains_slow_frames_) add_samples(reader);
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (selection.keeps(work.queue)) profiles_.add(work);
  });

  for (const StreamId id : streams_.ids()) {
    StreamStudy& study = streams_[id];
    const FrameStream& stream = capture_.streams[id];
    FrameProfile typical{0};
    FrameProfile timed{0};
    study.normal = {0};
    for (const std::uint32_t index : study.sample.normal) study.normal.add(*profiles_.of(id, index));
    for (const std::uint32_t index : study.sample.typical) {
      typical.add(*profiles_.of(id, index));
      // The GPU may still be at the frame before.
      if (costs.gpu(id, index) && (index == 0 || costs.gpu(id, index - 1))) timed.add(*profiles_.of(id, index));
    }
    if (typical.frames > 0) study.typical = break_down(capture_, typical, timed);
    study.pacing = find_pacing(stream, study.range, study.sample, study.typical);
    study.verdict =
        judge(study.typical, study.pacing, capture_.has_traced("osrt") || study.typical.lock.time > Nanoseconds{});
    // A camera sets an app's pace as a timer does, even if it is read as a file is.
    const bool is_steady = study.sample.has_own_beat || study.sample.spread < study.sample.median / 10;
    const bool sets_own_pace = study.verdict == Verdict::sleep || study.verdict == Verdict::producer ||
                               (study.verdict == Verdict::io && is_steady);
    study.missed_vsyncs = count_missed_vsyncs(stream, study.range, study.sample, study.pacing, sets_own_pace,
                                              [&](std::size_t index) { return costs.for_producer(id, index); });
  }
}

}  // namespace frametap::inline analysis
