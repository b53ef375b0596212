#include "analysis/frames.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace frametap {
namespace {

std::optional<double> per_second(std::size_t count, Nanoseconds total) {
  if (total.count() <= 0) return std::nullopt;
  return static_cast<double>(count) / to_seconds(total);
}

}  // namespace

std::size_t frame_at(const FrameStream& stream, Nanoseconds time) {
  const auto found = std::partition_point(stream.presents.begin(), stream.presents.end(),
                                          [time](const Present& present) { return present.end <= time; });
  return static_cast<std::size_t>(found - stream.presents.begin());
}

std::vector<Nanoseconds> frame_times(const FrameStream& stream, FrameRange range) {
  std::vector<Nanoseconds> times;
  for (std::size_t i = std::max<std::size_t>(range.first, 1); i < range.last; ++i) {
    times.push_back(stream.presents[i].end - stream.presents[i - 1].end);
  }
  return times;
}

std::vector<Nanoseconds> present_waits(const FrameStream& stream, FrameRange range) {
  std::vector<Nanoseconds> times;
  for (std::size_t i = range.first; i < range.last; ++i)
    times.push_back(stream.presents[i].end - stream.presents[i].start);
  return times;
}

Distribution::Distribution(std::vector<Nanoseconds> times) : sorted_(std::move(times)) {
  std::sort(sorted_.begin(), sorted_.end());
  for (const Nanoseconds time : sorted_) moments_.add(time);
}

Fraction Distribution::percentile(std::int64_t percent) const {
  const std::int64_t hundredths_of_rank = percent * static_cast<std::int64_t>(sorted_.size() - 1);
  const auto below = static_cast<std::size_t>(hundredths_of_rank / 100);
  const Nanoseconds step = sorted_[std::min(below + 1, sorted_.size() - 1)] - sorted_[below];
  return {(sorted_[below] * 100 + step * (hundredths_of_rank % 100)).count(), 100};
}

std::optional<double> Distribution::rate() const { return per_second(sorted_.size(), moments_.total()); }

std::optional<double> Distribution::slowest_percent_rate() const {
  const std::size_t count = (sorted_.size() + 99) / 100;
  return per_second(count,
                    std::accumulate(sorted_.end() - static_cast<std::ptrdiff_t>(count), sorted_.end(), Nanoseconds{}));
}

ById<ThreadId, std::vector<StreamId>> streams_by_thread(const Capture& capture) {
  std::vector<StreamId> longest_first = capture.streams.ids();
  std::stable_sort(longest_first.begin(), longest_first.end(), [&](StreamId a, StreamId b) {
    return capture.streams[a].presents.size() > capture.streams[b].presents.size();
  });

  ById<ThreadId, std::vector<StreamId>> streams(capture.threads.size());
  std::map<ProcessId, StreamId> longest_of_process;
  for (const StreamId id : longest_first) {
    for (const Present& present : capture.streams[id].presents) {
      std::vector<StreamId>& presented = streams[present.thread];
      if (!presented.empty() && presented.back() == id) continue;
      presented.push_back(id);
      longest_of_process.emplace(capture.threads[present.thread].process, id);
    }
  }
  for (const ThreadId thread : streams.ids()) {
    const auto longest = longest_of_process.find(capture.threads[thread].process);
    if (streams[thread].empty() && longest != longest_of_process.end()) streams[thread].push_back(longest->second);
  }
  return streams;
}

FrameCallFold::FrameCallFold(const Capture& capture) : capture_(capture), streams_(streams_by_thread(capture)) {
  // One more than there are frames, for the calls after the last.
  for (const FrameStream& stream : capture.streams) counts_.add(std::vector<Counts>(stream.presents.size() + 1));
}

void FrameCallFold::add(const SpanBatch& batch) {
  for (const StreamId id : streams_[batch.thread]) {
    const FrameStream& stream = capture_.streams[id];
    Counts* counts = nullptr;
    Nanoseconds begin{};
    Nanoseconds end{};
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Name& name = capture_.names[batch.names[row]];
      if (name.category != Category::opengl) continue;
      const Nanoseconds start = batch.starts[row];
      if (counts == nullptr || start < begin || start >= end) {
        const std::size_t frame = frame_at(stream, start);
        counts = &counts_[id][frame];
        begin = frame > 0 ? stream.presents[frame - 1].end : Nanoseconds::min();
        end = frame < stream.presents.size() ? stream.presents[frame].end : Nanoseconds::max();
      }
      ++counts->calls;
      counts->draws += name.traits.draw ? 1 : 0;
    }
  }
}

}  // namespace frametap
