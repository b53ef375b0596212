#include "analysis/frames/frame_map.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/frames/frames.h"

namespace frametap::inline analysis {
namespace {

std::string best_marker(const Capture& capture) {
  const auto best = std::ranges::max_element(capture.streams, {},
                                             [&](const FrameStream& stream) { return standing_of(capture, stream); });
  return best != capture.streams.end() ? best->marker : "";
}

}  // namespace

FrameMap::FrameMap(const Capture& capture, std::string marker) : marker_(std::move(marker)) {
  ById<ThreadId, std::set<StreamId>> of_thread(capture.threads.size());
  std::map<ProcessId, std::set<StreamId>> of_process;
  for (const StreamId id : capture.streams.ids()) {
    if (capture.streams[id].marker != marker_) continue;
    for (const Present& present : capture.streams[id].presents) {
      if (of_thread[present.thread].insert(id).second) of_process[capture.threads[present.thread].process].insert(id);
    }
  }

  std::map<std::set<StreamId>, std::size_t> known;
  for (const ThreadId thread : of_thread.ids()) {
    const std::set<StreamId>& streams =
        of_thread[thread].empty() ? of_process[capture.threads[thread].process] : of_thread[thread];
    const auto [entry, is_new] = known.try_emplace(streams, lists_.size());
    presents_any_.add(!of_thread[thread].empty());
    list_of_.add(entry->second);
    if (!is_new) continue;
    std::vector<FrameEnd>& list = lists_.emplace_back();
    for (const StreamId id : streams) {
      const std::vector<Present>& presents = capture.streams[id].presents;
      if (streams.size() == 1) list.reserve(presents.size());
      for (std::uint32_t index = 0; index < presents.size(); ++index)
        list.push_back({presents[index].end,
                        {id, index},
                        capture.streams[id].has_gaps ? presents[index].start : Nanoseconds::min()});
    }
    if (streams.size() < 2) continue;
    std::stable_sort(list.begin(), list.end(), [](auto& a, auto& b) { return a.time < b.time; });
    find_twins(capture, list);
  }
}

void FrameMap::find_twins(const Capture& capture, const std::vector<FrameEnd>& list) {
  const auto call_of = [&](const FrameEnd& end) {
    const Present& present = capture.streams[end.frame.stream].presents[end.frame.index];
    return std::tuple(present.thread, present.start, present.end);
  };
  for (std::size_t first = 0, next = 1; next < list.size(); ++next) {
    if (list[next].time != list[first].time || call_of(list[next]) != call_of(list[first])) {
      first = next;
    } else if (list[next].frame.stream != list[first].frame.stream) {
      twins_.push_back({list[first].frame, list[next].frame});
    }
  }
}

void FrameMap::Cursor::move(ThreadId thread, Nanoseconds time) {
  const std::vector<FrameEnd>& list = map_->lists_[map_->list_of_[thread]];
  const bool is_following = thread == thread_ && time >= stretch_.end && next_ + 1 < list.size() &&
                            list[next_].time <= time && time < list[next_ + 1].time;
  const auto has_ended = [time](const FrameEnd& end) { return end.time <= time; };
  next_ = is_following
              ? next_ + 1
              : static_cast<std::size_t>(std::partition_point(list.begin(), list.end(), has_ended) - list.begin());
  thread_ = thread;
  stretch_ = {next_ == 0 ? Nanoseconds::min() : list[next_ - 1].time, Nanoseconds::max(), std::nullopt};
  if (next_ == list.size()) return;
  const FrameEnd& next = list[next_];
  stretch_ = time < next.begin ? Stretch{stretch_.begin, next.begin}
                               : Stretch{std::max(stretch_.begin, next.begin), next.time, next.frame};
}

FrameNumbers::FrameNumbers(const Capture& capture)
    : capture_(capture), map_(std::make_shared<FrameMap>(capture, best_marker(capture))), cursor_(*map_) {}

std::vector<FrameMap> frame_maps(const Capture& capture) {
  std::set<std::string> markers;
  for (const FrameStream& stream : capture.streams) markers.insert(stream.marker);
  std::vector<FrameMap> maps;
  maps.reserve(markers.size());
  for (const std::string& marker : markers) maps.emplace_back(capture, marker);
  return maps;
}

FrameCallFold::FrameCallFold(const Capture& capture) : capture_(capture), maps_(frame_maps(capture)) {
  for (const FrameStream& stream : capture.streams) counts_.add(std::vector<Counts>(stream.presents.size()));
}

void FrameCallFold::add(const SpanBatch& batch) {
  for (const FrameMap& map : maps_) {
    FrameMap::Cursor cursor(map);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Name& name = capture_.names[batch.names[row]];
      if (!is_graphics_call(name.category)) continue;
      const std::optional<FrameRef>& frame = cursor.at(batch.thread, batch.starts[row]).frame;
      if (!frame) continue;
      Counts& counts = counts_[frame->stream][frame->index];
      ++counts.calls;
      counts.draws += name.traits.draw ? 1 : 0;
    }
  }
}

void FrameCallFold::finish() {
  for (const FrameMap& map : maps_) {
    for (const auto& [first, other] : map.twins())
      counts_[other.stream][other.index] = counts_[first.stream][first.index];
  }
}

}  // namespace frametap::inline analysis
