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

FrameMap::FrameMap(const Capture& capture, std::string marker) : capture_(&capture), marker_(std::move(marker)) {
  ById<ThreadId, std::set<StreamId>> of_thread(capture.threads.size());
  std::map<ProcessId, std::set<StreamId>> of_process;
  for (const StreamId id : capture.streams.ids()) {
    if (capture.streams[id].marker != marker_) continue;
    for (const ThreadId thread : capture.streams[id].presents.threads()) {
      if (of_thread[thread].insert(id).second) of_process[capture.threads[thread].process].insert(id);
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
    FrameList& list = lists_.emplace_back();
    for (const StreamId id : streams) {
      const std::size_t count = capture.streams[id].presents.size();
      list.only_stream = id;
      list.size += count;
      for (std::uint32_t index = 0; streams.size() > 1 && index < count; ++index) list.merged.push_back({id, index});
    }
    std::ranges::stable_sort(list.merged, {}, [this](FrameRef frame) { return end_of(frame); });
    find_twins(list.merged);
  }
}

void FrameMap::find_twins(const std::vector<FrameRef>& frames) {
  for (std::size_t first = 0, next = 1; next < frames.size(); ++next) {
    if (present_of(frames[next]) != present_of(frames[first])) {
      first = next;
    } else if (frames[next].stream != frames[first].stream) {
      twins_.push_back({frames[first], frames[next]});
    }
  }
}

void FrameMap::Cursor::move(ThreadId thread, Nanoseconds time) {
  const FrameList& list = map_->lists_[map_->list_of_[thread]];
  const auto has_ended = [&](std::size_t index) { return map_->end_of(list[index]) <= time; };
  const bool is_following = thread == thread_ && next_ + 1 < list.size && has_ended(next_) && !has_ended(next_ + 1);
  const auto indices = std::views::iota(std::size_t{0}, list.size);
  next_ = is_following ? next_ + 1 : *std::ranges::partition_point(indices, has_ended);
  thread_ = thread;
  stretch_ = {next_ == 0 ? Nanoseconds::min() : map_->end_of(list[next_ - 1]), Nanoseconds::max(), std::nullopt};
  if (next_ == list.size) return;
  const FrameRef next = list[next_];
  const Nanoseconds begin =
      map_->capture_->streams[next.stream].has_gaps ? map_->present_of(next).start : Nanoseconds::min();
  stretch_ = time < begin ? Stretch{stretch_.begin, begin}
                          : Stretch{std::max(stretch_.begin, begin), map_->end_of(next), next};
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
