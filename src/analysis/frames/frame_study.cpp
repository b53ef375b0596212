#include "analysis/frames/frame_study.h"

#include <algorithm>

namespace frametap::inline analysis {

FrameStudy::FrameStudy(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs,
                       bool explains_slow_frames)
    : capture_(reader.capture()),
      explains_slow_frames_(explains_slow_frames),
      trusts_gpu_ranges_(capture_.run.timing_of(main_api(capture_)).caveat.empty()),
      profiles_(capture_),
      gpu_steps_(capture_),
      streams_(capture_.streams.size()) {
  const std::optional<UnfinishedFrame>& unfinished = capture_.run.unfinished_frame;
  const std::size_t most_sampled = std::max<std::size_t>(10'000 / std::max<std::size_t>(streams_.size(), 1), 5);
  for (const StreamId id : streams_.ids()) {
    StreamStudy& study = streams_[id];
    const FrameStream& stream = capture_.streams[id];
    study.range = selection.frames_of(stream);
    const Nanoseconds gpu_time =
        median_of(measured_in(study.range, [&](std::size_t index) { return costs.gpu_certain(id, index); }));
    const FrameCost cost = [&](std::size_t index) {
      return costs.cpu(id, index).value_or(Nanoseconds{}) + costs.gpu(id, index).value_or(Nanoseconds{});
    };
    study.sample =
        sample_frames(stream, study.range, gpu_time, most_sampled, began_at_launch(capture_, stream) ? cost : nullptr);
    if (unfinished && unfinished->stream == id && study.range.size() > 0 && study.range.last == stream.presents.size())
      study.unfinished = unfinished;
    for (const auto* indices : {&study.sample.slow, &study.sample.loading}) {
      for (const std::uint32_t index : *indices) slow_.push_back({id, index});
    }
  }
  const auto rank_of = [&](FrameRef frame) {
    return std::pair(is_loading(frame), -interval_of(capture_, frame).length());
  };
  std::stable_sort(slow_.begin(), slow_.end(), [&](FrameRef a, FrameRef b) { return rank_of(a) < rank_of(b); });
  choose_profiles(reader);
}

void FrameStudy::choose_profiles(const CaptureReader& reader) {
  const auto explained = std::span(slow_).first(explains_slow_frames_ ? std::min(slow_.size(), most_explained) : 0);
  std::vector<Interval> usual, slow;
  for (const StreamId id : streams_.ids()) {
    for (const std::uint32_t index : streams_[id].sample.typical) {
      profiles_.choose({id, index}, {});
      gpu_steps_.add_frame(presenter_of(capture_, {id, index}), interval_of(capture_, {id, index}));
      usual.push_back(PathStudy::walked_for(capture_, {id, index}));
    }
    for (const std::uint32_t index : streams_[id].sample.normal) {
      profiles_.choose({id, index}, {});
      usual.push_back(interval_of(capture_, {id, index}));
    }
  }
  for (const FrameRef frame : explained) slow.push_back(interval_of(capture_, frame));
  const WaitGraph& graph = waits_.emplace(reader, usual, slow);
  for (const StreamId id : streams_.ids()) paths_.try_emplace(id, capture_, id, streams_[id].sample, graph, profiles_);
  for (const FrameRef frame : explained) {
    const Nanoseconds negligible =
        (interval_of(capture_, frame).length() - streams_[frame.stream].sample.median) / 1000;
    profiles_.choose(frame, negligible);
    if (const std::optional<Holdup> holdup = paths_.at(frame.stream).find_holdup(frame.index, negligible))
      holdups_.try_emplace({frame.stream, frame.index}, *holdup);
  }
  profiles_.begin();
  gpu_steps_.begin();
}

const Holdup* FrameStudy::holdup_of(FrameRef frame) const {
  const auto found = holdups_.find({frame.stream, frame.index});
  return found != holdups_.end() ? &found->second : nullptr;
}

void FrameStudy::add_samples(const CaptureReader& reader) {
  const std::optional<UnfinishedFrame>& hung = capture_.run.unfinished_frame;
  const bool has_hung = hung && streams_[hung->stream].unfinished;
  const Present last = has_hung ? capture_.streams[hung->stream].presents.back() : Present{};
  std::map<ThreadId, std::vector<StackSample>> stuck;
  if (has_hung) {
    stuck[last.thread];
    streams_[hung->stream].unfinished_waits = waits_left_in(reader, last.thread, last.end + hung->time);
    for (const Wait& wait : streams_[hung->stream].unfinished_waits) stuck[wait.has_waker() ? wait.waker : last.thread];
  }
  for_each_row<StackSample>(reader, [&](const StackSample& sample) {
    profiles_.add(sample);
    if (has_hung && sample.time >= last.end && sample.time <= last.end + hung->time && stuck.contains(sample.thread))
      stuck[sample.thread].push_back(sample);
  });
  if (has_hung) streams_[hung->stream].unfinished_samples = std::move(stuck);
}

void FrameStudy::conclude(StreamId id, const FrameCosts& costs, std::size_t first_typical,
                          const std::function<const CallStacks&()>& stacks) {
  StreamStudy& study = streams_[id];
  const FrameStream& stream = capture_.streams[id];
  study.normal = {0};
  for (const std::uint32_t index : study.sample.normal) study.normal.add(*profiles_.of({id, index}));
  FrameProfile typical{0};
  Nanoseconds timed{}, hidden{};
  std::int64_t timed_frames = 0;
  Breakdown::Gpu gpu{};
  std::map<ThreadId, std::size_t> presents;
  for (const std::uint32_t index : study.sample.typical) {
    const FrameProfile& profile = *profiles_.of({id, index});
    typical.add(profile);
    const ThreadId thread = stream.presents[index].thread;
    if (++presents[thread] > presents[study.presenter]) study.presenter = thread;
    const Nanoseconds its_hidden = gpu_steps_.steps_of(first_typical++).hidden;
    // The GPU may still be at the frame before.
    if (!costs.gpu(id, index) || (index > 0 && !costs.gpu(id, index - 1))) continue;
    ++timed_frames, timed += profile.time, hidden += its_hidden;
    gpu = {gpu.busy + profile.gpu_busy, gpu.certain + profile.gpu_certain};
  }
  if (typical.frames > 0) study.typical = break_down(capture_, typical);
  const auto each = [&](Nanoseconds time) { return in_proportion(study.typical.frame, time, timed); };
  // If only odd frames were timed, such as the quick ones that fill a queue, they say nothing of the others.
  if (timed > Nanoseconds{} && timed / timed_frames >= study.typical.frame / 4)
    study.typical.gpu = {each(gpu.busy), each(gpu.certain)};

  study.pacing = find_pacing(stream, study.range, study.sample, study.typical);
  study.on_path = paths_.at(id).finish(stacks);
  study.budget = make_budget(capture_, study.on_path, study.presenter, study.typical, study.pacing,
                             study.typical.gpu ? each(hidden) : Nanoseconds{});
  study.verdict = judge(
      study.budget, study.presenter,
      study.typical.has_states || capture_.has_traced("osrt") || study.typical.of(TimeUse::unknown) > Nanoseconds{});
  // A camera sets an app's pace as a timer does, even if it is read as a file is.
  const bool is_steady = study.sample.has_own_beat || study.sample.spread < study.sample.median / 10;
  const bool sets_own_pace = study.verdict == Verdict::sleep || study.verdict == Verdict::producer ||
                             (study.verdict == Verdict::io && is_steady);
  study.missed_vsyncs = count_missed_vsyncs(stream, study.range, study.sample, study.pacing, sets_own_pace,
                                            [&](std::size_t index) { return costs.for_producer(id, index); });
}

void FrameStudy::finish(const CaptureReader& reader, const Selection& selection, const FrameCosts& costs,
                        const std::function<const CallStacks&()>& stacks) {
  if (streams_.empty()) return;
  for_each_row<StateSpan>(reader, [&](const StateSpan& stored) {
    const StateSpan span = costs.with_spins(stored);
    profiles_.add(span);
    gpu_steps_.add(span);
  });
  add_samples(reader);
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (selection.keeps(work.queue)) profiles_.add(work), gpu_steps_.add(work);
  });
  for (const std::vector<Wait>& waits : waits_->all()) {
    for (const Wait& wait : waits) profiles_.add(wait);
  }
  for_each_row<CallObject>(reader, [&](const CallObject& object) { profiles_.add(object); });
  std::size_t first_typical = 0;
  for (const StreamId id : streams_.ids()) {
    conclude(id, costs, first_typical, stacks);
    first_typical += streams_[id].sample.typical.size();
  }
  paths_.clear();
  waits_.reset();
}

}  // namespace frametap::inline analysis
