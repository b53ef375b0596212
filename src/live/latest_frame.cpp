#include "live/latest_frame.h"

#include <algorithm>
#include <ranges>

#include "model/busy_union.h"

namespace frametap::live {
namespace {

using namespace std::chrono_literals;
using Items = std::vector<const Work*>;

constexpr std::size_t most_frames_back = 64;

/// What was issued after `begin`, and up to `end`.
auto issued_in(const Process& process, Nanoseconds begin, Nanoseconds end) {
  return std::ranges::subrange(process.work.upper_bound(begin), process.work.upper_bound(end));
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

bool lies_in(const Work& span, const Items& batches) {
  const auto has = [&](Nanoseconds time) {
    return std::ranges::any_of(batches, [&](const Work* batch) {
      return batch->queue == span.queue && time >= batch->times.start && time <= batch->times.end;
    });
  };
  return has(span.times.start) && has(span.times.end);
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
           (outer.device == opengl_device || first[-1].times->start >= outer.start))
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
  std::map<DeviceId, Items> by_device;
  for (const Work* batch : batches) by_device[batch->times.device].push_back(batch);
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
  Items batches;
  Items spans;
  for (const auto& [issued, work] : issued_in(process, begin, end.time)) {
    if (work.label != 0 || is_for_another(process, stream, end, work.times)) continue;
    if (!work.times.is_measured) return {};
    batches.push_back(&work);
  }
  for (const auto& [issued, work] : issued_in(process, begin, end.time)) {
    if (work.label != 0 && lies_in(work, batches)) spans.push_back(&work);
  }
  return describe(batches, std::move(spans), number);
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
  Items spans;
  std::ranges::copy_if(earlier, std::back_inserter(batches),
                       [&](const Work* work) { return work == last || (work->label == 0 && work->times.end > begin); });
  std::ranges::copy_if(earlier, std::back_inserter(spans),
                       [&](const Work* work) { return work->label != 0 && lies_in(*work, batches); });
  return describe(batches, std::move(spans), std::nullopt);
}

}  // namespace

const Stream* main_stream(const Process& process) {
  const auto rank = [&](const auto& entry) {
    const Stream& stream = entry.second;
    return std::tuple(!stream.marker.empty(), stream.ends.back().time > process.last_active - 1s, stream.frames);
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
