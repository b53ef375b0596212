#include "export/timeline/paths.h"

#include <algorithm>

#include "reports/devices.h"

namespace frametap::inline exports {
namespace {

constexpr std::size_t most_paths = 20'000;

/// The GPU's steps take the place of what they cover, as steps of no thread.
CriticalPath with_gpu(const CriticalPath& path, const std::vector<Interval>& on_gpu) {
  CriticalPath all;
  for (const Interval& step : on_gpu) all.push_back({step, no_thread});
  for (PathStep step : path) {
    for (const Interval& gpu : on_gpu) {
      if (gpu.within(step) == Nanoseconds{}) continue;
      all.push_back({{step.begin, gpu.begin}, step.thread});
      step.begin = gpu.end;
    }
    all.push_back(step);
  }
  std::erase_if(all, [](const PathStep& step) { return step.length() <= Nanoseconds{}; });
  std::ranges::sort(all, {}, &PathStep::begin);
  return all;
}

}  // namespace

PathTracks::PathTracks(const Analysis& analysis, const TimeFilter& only) : analysis_(analysis), gpu_(analysis.capture) {
  const Capture& capture = analysis.capture;
  const std::size_t most = most_paths / std::max<std::size_t>(capture.streams.size(), 1);
  for (const StreamId id : capture.has_events ? capture.streams.ids() : std::vector<StreamId>()) {
    const FrameStream& stream = capture.streams[id];
    const FrameRange range = analysis.selection.frames_of(stream);
    std::vector<std::uint32_t> indices;
    for (auto index = static_cast<std::uint32_t>(std::max(range.first, first_timed(stream))); index < range.last;
         ++index) {
      if (!only || only(frame_begin(stream, index), stream.presents.ends()[index])) indices.push_back(index);
    }
    if (indices.size() > most) {
      const auto rest = indices.begin() + static_cast<std::ptrdiff_t>(most / 2),
                 last = indices.begin() + static_cast<std::ptrdiff_t>(most);
      std::nth_element(rest, last, indices.end(),
                       [&](auto a, auto b) { return frame_time(stream, a) > frame_time(stream, b); });
      indices.resize(most);
      std::ranges::sort(indices);
    }
    for (const std::uint32_t index : indices) {
      gpu_.add_frame(stream.presents[index].thread, interval_of(capture, frames_.emplace_back(FrameRef{id, index})));
    }
  }
  gpu_.begin();
}

void PathTracks::write(Tracks& tracks) const {
  const Capture& capture = analysis_.capture;
  std::vector<Interval> times;
  for (const FrameRef frame : frames_) times.push_back(interval_of(capture, frame));
  const WaitGraph graph(analysis_.reader, times);
  std::map<ThreadId, LabelId> labels;
  for (std::size_t first = 0, last = 0; first < frames_.size(); first = last) {
    std::vector<std::pair<PathStep, std::uint32_t>> steps;
    bool leaves_presenter = false;
    for (; last < frames_.size() && frames_[last].stream == frames_[first].stream; ++last) {
      const ThreadId presenter = presenter_of(capture, frames_[last]);
      for (const PathStep& step :
           with_gpu(graph.walk(presenter, times[last], times[last].end), gpu_.steps_of(last).all)) {
        steps.emplace_back(step, frames_[last].index);
        leaves_presenter = leaves_presenter || step.thread != presenter;
      }
    }
    if (!leaves_presenter) continue;
    const FrameStream& stream = capture.streams[frames_[first].stream];
    // Frames with gaps between them may overlap.
    if (stream.has_gaps) std::ranges::sort(steps, {}, [](const auto& each) { return each.first.begin; });
    Lanes& lanes = tracks.under_process(presenter_of(capture, frames_[first]), "Critical path of " + stream.name,
                                        Lanes::Nesting::never, Track::Content::path);
    for (const auto& [step, index] : steps) {
      const auto [label, is_new] = labels.try_emplace(step.thread);
      if (is_new)
        label->second =
            tracks.label(step.thread == no_thread ? "GPU" : describe_thread(capture, step.thread), path_category);
      const Annotation notes[] = {{"frame", stream.frame_at(index)}};
      lanes.add({label->second, step.begin, step.length(), {}, notes});
    }
  }
}

}  // namespace frametap::inline exports
