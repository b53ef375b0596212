#include "analysis/frame_map.h"

#include <algorithm>
#include <map>
#include <set>

namespace frametap {

FrameMap::FrameMap(const Capture& capture) {
  ById<ThreadId, std::set<StreamId>> of_thread(capture.threads.size());
  std::map<ProcessId, std::set<StreamId>> of_process;
  for (const StreamId id : capture.streams.ids()) {
    for (const Present& present : capture.streams[id].presents) {
      if (of_thread[present.thread].insert(id).second) of_process[capture.threads[present.thread].process].insert(id);
    }
  }

  std::map<std::set<StreamId>, std::size_t> known;
  for (const ThreadId thread : of_thread.ids()) {
    const std::set<StreamId>& streams =
        of_thread[thread].empty() ? of_process[capture.threads[thread].process] : of_thread[thread];
    const auto [entry, is_new] = known.try_emplace(streams, lists_.size());
    list_of_.add(entry->second);
    if (!is_new) continue;
    std::vector<FrameEnd>& list = lists_.emplace_back();
    for (const StreamId id : streams) {
      const std::vector<Present>& presents = capture.streams[id].presents;
      for (std::uint32_t place = 0; place < presents.size(); ++place)
        list.push_back({presents[place].end, {id, place}});
    }
    if (streams.size() > 1)
      std::stable_sort(list.begin(), list.end(), [](auto& a, auto& b) { return a.time < b.time; });
  }
}

FrameMap::Stretch FrameMap::at(ThreadId thread, Nanoseconds time) const {
  const std::vector<FrameEnd>& list = lists_[list_of_[thread]];
  const auto next =
      std::partition_point(list.begin(), list.end(), [time](const FrameEnd& end) { return end.time <= time; });
  const Nanoseconds begin = next == list.begin() ? Nanoseconds::min() : std::prev(next)->time;
  if (next == list.end()) return {begin, Nanoseconds::max(), std::nullopt};
  return {begin, next->time, next->frame};
}

FrameCallFold::FrameCallFold(const Capture& capture) : capture_(capture), frames_(capture) {
  for (const FrameStream& stream : capture.streams) counts_.add(std::vector<Counts>(stream.presents.size()));
}

void FrameCallFold::add(const SpanBatch& batch) {
  FrameMap::Stretch stretch{};
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const Name& name = capture_.names[batch.names[row]];
    if (name.category != Category::opengl) continue;
    const Nanoseconds start = batch.starts[row];
    if (start < stretch.begin || start >= stretch.end) stretch = frames_.at(batch.thread, start);
    if (!stretch.frame) continue;
    Counts& counts = counts_[stretch.frame->stream][stretch.frame->place];
    ++counts.calls;
    counts.draws += name.traits.draw ? 1 : 0;
  }
}

}  // namespace frametap
