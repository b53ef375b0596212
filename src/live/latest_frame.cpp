#include "live/latest_frame.h"

#include <algorithm>

#include "model/busy_union.h"
#include "wire/notes.h"

namespace frametap::live {
namespace {

using namespace std::chrono_literals;
using Items = std::vector<const Work*>;

constexpr std::size_t most_frames_back = 64;

/// What was issued after `begin`, and up to `end`.
Items issued_in(const Process& process, Nanoseconds begin, Nanoseconds end) {
  Items items;
  for (auto entry = process.work.upper_bound(begin); entry != process.work.end() && entry->first <= end; ++entry)
    items.push_back(&entry->second);
  return items;
}

/// A thread's work is for the window that it presents next. That of any other thread is for all.
bool is_for_another(const Process& process, const Stream& stream, const FrameEnd& end, const GpuWork& batch) {
  if (!stream.marker.empty()) return false;
  return std::ranges::any_of(process.streams, [&](const auto& entry) {
    const Stream& other = entry.second;
    if (&other == &stream || !other.marker.empty()) return false;
    if (batch.thread != end.thread) return other.ends.back().thread == batch.thread;
    const auto next = std::ranges::lower_bound(other.ends, batch.issued, {}, &FrameEnd::time);
    return next != other.ends.end() && next->thread == batch.thread && next->time < end.time;
  });
}

/// The ranges among `items` that begin and end in one of the batches.
Items ranges_in(Items batches, const Items& items) {
  const auto key = [](const Work* batch) { return std::pair(batch->queue, batch->times.start); };
  std::ranges::sort(batches, {}, key);
  // For each batch, the latest end of those on its queue so far.
  std::vector<Nanoseconds> reach;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    const bool follows = i > 0 && batches[i - 1]->queue == batches[i]->queue;
    reach.push_back(follows ? std::max(reach.back(), batches[i]->times.end) : batches[i]->times.end);
  }
  const auto has = [&](std::uint64_t queue, Nanoseconds time) {
    const auto count =
        static_cast<std::size_t>(std::ranges::upper_bound(batches, std::pair(queue, time), {}, key) - batches.begin());
    return count > 0 && batches[count - 1]->queue == queue && time <= reach[count - 1];
  };
  Items ranges;
  std::ranges::copy_if(items, std::back_inserter(ranges), [&](const Work* work) {
    return work->label != 0 && has(work->queue, work->times.start) && has(work->queue, work->times.end);
  });
  return ranges;
}

/// `spans` are of one queue, and each comes after those inside it.
void add_tree(const Items& spans, std::vector<Node>& nodes) {
  struct Branch {
    const GpuWork* times;
    std::vector<Node> nodes;
  };
  std::vector<Branch> tops;
  for (const Work* span : spans) {
    const GpuWork& outer = span->times;
    auto first = tops.end();
    // All that is in one Vulkan submission is issued at once.
    while (first != tops.begin() && first[-1].times->issued >= outer.issued &&
           (outer.queue == opengl_queue || first[-1].times->start >= outer.start))
      --first;
    Branch branch{&outer, {{span->label, outer.busy, 1}}};
    for (auto inner = first; inner != tops.end(); ++inner) {
      for (const Node& node : inner->nodes) branch.nodes.push_back({node.label, node.duration, node.depth + 1});
    }
    tops.erase(first, tops.end());
    tops.push_back(std::move(branch));
  }
  for (const Branch& top : tops) nodes.insert(nodes.end(), top.nodes.begin(), top.nodes.end());
}

std::vector<DeviceFrame> describe(const Items& batches, Items spans, std::optional<std::int64_t> frame) {
  std::ranges::sort(spans, {}, [](const Work* span) { return std::pair(span->times.end, span->serial); });
  std::map<QueueId, Items> by_device;
  for (const Work* batch : batches) by_device[batch->times.queue].push_back(batch);
  std::vector<DeviceFrame> frames;
  for (const auto& [device, its_batches] : by_device) {
    BusyUnion busy;
    for (const Work* batch : its_batches) busy.add(batch->times.start, batch->times.end, batch->times.busy);
    DeviceFrame& described = frames.emplace_back(DeviceFrame{device, frame, {{0, busy.time(), 0}}});
    std::set<std::uint64_t> seen;
    for (const Work* batch : its_batches) {
      if (!seen.insert(batch->queue).second) continue;
      Items of_queue;
      std::ranges::copy_if(spans, std::back_inserter(of_queue),
                           [&](const Work* span) { return span->queue == batch->queue; });
      add_tree(of_queue, described.nodes);
    }
  }
  return frames;
}

/// Empty unless all of its work is measured.
std::vector<DeviceFrame> describe_frame(const Process& process, const Stream& stream, std::size_t place) {
  const FrameEnd& end = stream.ends[place];
  const std::int64_t number = stream.frames - static_cast<std::int64_t>(stream.ends.size() - 1 - place);
  const Nanoseconds begin = place > 0 ? stream.ends[place - 1].time : Nanoseconds::min();
  const auto unfinished = process.unfinished.upper_bound(begin);
  if ((place == 0 && number > 1) || begin < process.forgotten ||
      (unfinished != process.unfinished.end() && *unfinished <= end.time))
    return {};
  const Items issued = issued_in(process, begin, end.time);
  Items batches;
  for (const Work* work : issued) {
    if (work->label != 0 || is_for_another(process, stream, end, work->times)) continue;
    if (!work->times.is_measured) return {};
    batches.push_back(work);
  }
  return describe(batches, ranges_in(batches, issued), number);
}

/// The last batch, and as many before it as the ranges that end in it reach back.
std::vector<DeviceFrame> describe_last_submission(const Process& process, Nanoseconds after) {
  constexpr std::size_t most_looked_at = 20000;
  const Work* last = nullptr;
  Items earlier;
  std::size_t batches_since = 0;
  for (auto entry = process.work.rbegin();
       entry != process.work.rend() && earlier.size() < most_looked_at && batches_since < 64; ++entry) {
    const Work& work = entry->second;
    if (last == nullptr && work.label == 0 && work.times.is_measured) last = &work;
    batches_since += work.label == 0 ? 1 : 0;
    earlier.push_back(&work);
  }
  if (last == nullptr || last->times.issued < after) return {};
  Nanoseconds begin = last->times.start;
  std::erase_if(earlier, [&](const Work* work) {
    return work->queue != last->queue || !work->times.is_measured || work->times.end > last->times.end;
  });
  for (const Work* work : earlier) {
    if (work->times.end > last->times.start) begin = std::min(begin, work->times.start);
  }
  Items batches;
  std::ranges::copy_if(earlier, std::back_inserter(batches),
                       [&](const Work* work) { return work == last || (work->label == 0 && work->times.end > begin); });
  return describe(batches, ranges_in(batches, earlier), std::nullopt);
}

}  // namespace

const Stream* main_stream(const Process& process) {
  const auto rank = [&](const auto& entry) {
    const Stream& stream = entry.second;
    return std::tuple(stream.marker.empty()                                                  ? 1
                      : stream.marker == own_frame_mark || stream.marker == tracy_frame_mark ? 0
                                                                                             : 2,
                      stream.ends.back().time > process.last_active - 1s, stream.frames);
  };
  return process.streams.empty() ? nullptr : &std::ranges::max_element(process.streams, {}, rank)->second;
}

std::vector<DeviceFrame> latest_frame(const Process& process, const Stream* stream, Nanoseconds after) {
  if (stream == nullptr) return describe_last_submission(process, after);
  const std::size_t count = stream->ends.size();
  for (std::size_t place = count;
       place-- > count - std::min(count, most_frames_back) && stream->ends[place].time >= after;) {
    if (std::vector<DeviceFrame> frames = describe_frame(process, *stream, place); !frames.empty()) return frames;
  }
  return {};
}

}  // namespace frametap::live
