#include "page/timelines.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "export/timeline/trace.h"
#include "page/label_kinds.h"
#include "page/page.h"
#include "reports/devices.h"
#include "reports/frames/frame_slow.h"

namespace frametap::inline page {
namespace {

using nlohmann::json;

constexpr std::size_t timeline_bytes = 1 << 20;
constexpr std::size_t most_timelines = 500;
constexpr std::size_t most_rows = 12;
constexpr std::size_t most_slices = 800;
constexpr std::size_t most_other_threads = 3;
/// What is shorter than one of so many parts of the frame is only counted.
constexpr std::size_t frame_parts = 250;

struct Slice {
  Nanoseconds start;  ///< From the frame's. It is negative for one that began before.
  Nanoseconds duration;
  LabelId label;
};

/// A thread, or a kind of work on a GPU.
struct TimelineRow {
  std::vector<Slice> slices;
  std::map<std::size_t, Amount> short_ones;  ///< By the part of the frame.
  Nanoseconds weight{};
};

struct ShownFrame {
  std::uint32_t index;
  Nanoseconds begin;
  Nanoseconds end;
  ThreadId thread;
  ThreadId guilty;  ///< The thread that held it up.
  TimelineRow path;
  std::map<ThreadId, TimelineRow> threads;
  std::map<std::pair<QueueId, Track::Content>, TimelineRow> devices;
  std::vector<StateSpan> states;

  void add(TimelineRow& row, Nanoseconds start, Nanoseconds duration, LabelId label) const {
    const Slice slice{start - begin, duration, label};
    inside(slice) >= part() ? row.slices.push_back(slice) : count(row, slice);
    if (row.slices.size() == 2 * most_slices) keep_longest(row);
  }

  void keep_longest(TimelineRow& row) const {
    if (row.slices.size() <= most_slices) return;
    std::ranges::stable_sort(row.slices, std::greater(), [this](const Slice& slice) { return inside(slice); });
    for (; row.slices.size() > most_slices; row.slices.pop_back()) count(row, row.slices.back());
  }

 private:
  [[nodiscard]] Nanoseconds part() const {
    return (end - begin) / static_cast<std::int64_t>(frame_parts) + Nanoseconds(1);
  }
  [[nodiscard]] Nanoseconds inside(const Slice& slice) const {
    return std::min(slice.start + slice.duration, end - begin) - std::max(slice.start, Nanoseconds{});
  }
  void count(TimelineRow& row, const Slice& slice) const {
    Amount& amount = row.short_ones[static_cast<std::size_t>(std::max(slice.start, Nanoseconds{}) / part())];
    amount = {amount.time + inside(slice), amount.count + 1};
  }
};

/// Keeps the slices of a trace that lie in the frames which the page shows.
class TimelineWriter final : public TraceWriter {
 public:
  TimelineWriter(const Analysis& analysis, StreamId id)
      : analysis_(analysis), capture_(analysis.capture), stream_(capture_.streams[id]) {
    const FrameSample& sample = analysis.study->of(id).sample;
    const auto distance = [&](std::uint32_t index) {
      return std::chrono::abs(frame_time(stream_, index) - sample.median);
    };
    if (sample.normal.empty() || sample.typical.empty()) return;
    ranked_.push_back(std::ranges::min(sample.normal, {}, distance));
    for (std::size_t rank = 0; rank < std::min(sample.slow.size(), most_timelines); ++rank)
      ranked_.push_back(sample.slow[rank]);
    if (const FrameRange range = analysis.study->of(id).range; ranked_.size() == 1) {
      std::size_t slowest = range.last - 1;
      for (std::size_t index = std::max(range.first, first_timed(stream_)); index < range.last; ++index)
        slowest = frame_time(stream_, index) > frame_time(stream_, slowest) ? index : slowest;
      ranked_.push_back(static_cast<std::uint32_t>(slowest));
    }
    for (const std::uint32_t index : std::set(ranked_.begin(), ranked_.end())) {
      const Holdup* holdup =
          analysis.study->holdup_of({id, index}) != nullptr ? suspect_in(analysis, {id, index}).holdup : nullptr;
      const ThreadId thread = stream_.presents[index].thread;
      frames_.push_back({index, frame_begin(stream_, index), stream_.presents[index].end, thread,
                         holdup != nullptr ? holdup->thread : thread});
    }
  }

  json make() && {
    if (ranked_.empty()) return {};
    write_trace(analysis_, *this,
                [this](Nanoseconds start, Nanoseconds end) { return overlaps(first_after(start), start, end); });
    json frames = json::object();
    std::size_t bytes = 0;
    for (const std::uint32_t index : ranked_) {
      json timeline = describe(*std::ranges::lower_bound(frames_, index, {}, &ShownFrame::index));
      bytes += timeline.dump(-1, ' ', false, json::error_handler_t::replace).size();
      if (bytes + name_bytes_ > timeline_bytes && frames.size() >= 2) break;
      frames[std::to_string(stream_.frame_at(index))] = std::move(timeline);
    }
    return {{"typical", stream_.frame_at(ranked_.front())},
            {"slowest", stream_.frame_at(ranked_[1])},
            {"parts", frame_parts},
            {"frames", frames},
            {"names", names_}};
  }

  void declare(const Track& track) override { tracks_.add(track); }
  void declare(const Label& label) override { labels_.add({shortened(label.name, 120), category_of(label)}); }
  void begin(TrackId id, const TraceEvent& slice) override {
    const Track& track = tracks_[id];
    for (auto frame = first_after(slice.time); overlaps(frame, slice.time, slice.time + slice.duration); ++frame) {
      if (capture_.threads[track.thread].pid == capture_.threads[frame->thread].pid || track.thread == frame->guilty)
        add(track, slice, *frame);
    }
  }
  void end(TrackId /*track*/, Nanoseconds /*time*/) override {}
  void instant(TrackId /*track*/, const TraceEvent& /*event*/) override {}
  void count(TrackId /*track*/, LabelId /*label*/, Nanoseconds /*time*/, double /*value*/) override {}
  void finish() override {}

 private:
  using FrameIterator = std::vector<ShownFrame>::iterator;

  FrameIterator first_after(Nanoseconds time) { return std::ranges::upper_bound(frames_, time, {}, &ShownFrame::end); }
  bool overlaps(FrameIterator frame, Nanoseconds start, Nanoseconds end) {
    return frame != frames_.end() && frame->begin < std::max(end, start + Nanoseconds(1));
  }

  void add(const Track& track, const TraceEvent& slice, ShownFrame& frame) {
    const bool is_own = capture_.threads[track.thread].tid == capture_.threads[frame.thread].tid;
    if (slice.states != nullptr && is_own) frame.states.push_back(clipped(*slice.states, frame.begin, frame.end));
    if (track.content == Track::Content::gpu_batches || track.content == Track::Content::gpu_work) {
      const std::pair key(track.queue, track.content);
      if (frame.devices.size() < most_rows || frame.devices.contains(key))
        frame.add(frame.devices[key], slice.time, slice.duration, slice.label);
    }
    if (track.content == Track::Content::path && track.name.ends_with(stream_.name)) {
      frame.add(frame.path, slice.time, slice.duration, slice.label);
      // A thread that only computes would have nothing else in its row.
      if (frame.guilty != frame.thread && labels_[slice.label].first == describe_thread(capture_, frame.guilty))
        frame.add(frame.threads[frame.guilty], slice.time, slice.duration, slice.label);
    }
    const bool is_needed = is_own || track.thread == frame.guilty;
    // Idle threads wait all frame long, and would crowd out those at work.
    if (track.content != Track::Content::calls || (!is_needed && is_os_call(labels_[slice.label].second))) return;
    if (!is_needed && frame.threads.size() >= most_rows && !frame.threads.contains(track.thread)) return;
    TimelineRow& its = frame.threads[is_own ? frame.thread : track.thread];
    frame.add(its, slice.time, slice.duration, slice.label);
    its.weight += std::min(slice.time + slice.duration, frame.end) - std::max(slice.time, frame.begin);
  }

  std::size_t number_of(LabelId id) {
    const auto [entry, is_new] = numbers_.try_emplace(id, names_.size());
    if (!is_new) return entry->second;
    names_.push_back({labels_[id].first, kind_of(labels_[id].second)});
    name_bytes_ += labels_[id].first.size() + 12;
    return entry->second;
  }

  json describe(const std::string& title, const TimelineRow& row) {
    json slices = json::array(), short_ones = json::array();
    for (const auto& [start, duration, name] : row.slices)
      slices.push_back({start.count(), duration.count(), number_of(name)});
    for (const auto& [part, amount] : row.short_ones) short_ones.push_back({part, amount.time.count(), amount.count});
    return {{"title", shortened(title, 60)}, {"slices", slices}, {"short", short_ones}};
  }

  /// Neighbours that are too short to see are joined.
  static json describe_states(ShownFrame& frame) {
    std::ranges::sort(frame.states, {}, &StateSpan::start);
    const Nanoseconds part = (frame.end - frame.begin) / static_cast<std::int64_t>(frame_parts);
    std::vector<StateSpan> joined;
    for (const StateSpan& span : frame.states) {
      if (joined.empty() || joined.back().duration >= part || span.duration >= part)
        joined.push_back({.start = span.start});
      StateSpan& last = joined.back();
      last.duration += span.duration, last.running += span.running, last.runnable += span.runnable;
    }
    json states = json::array();
    for (const StateSpan& span : joined)
      states.push_back(
          {(span.start - frame.begin).count(), span.running.count(), span.runnable.count(), span.blocked().count()});
    return states;
  }

  json describe(ShownFrame& frame) {
    for (auto& [thread, row] : frame.threads) frame.keep_longest(row);
    for (auto& [key, row] : frame.devices) frame.keep_longest(row);
    std::vector<ThreadId> others;
    for (const auto& [thread, row] : frame.threads) {
      if (thread != frame.thread && thread != frame.guilty) others.push_back(thread);
    }
    std::ranges::stable_sort(others, std::greater(), [&](ThreadId thread) { return frame.threads[thread].weight; });
    others.resize(std::min(others.size(), most_other_threads));
    if (frame.guilty != frame.thread) others.insert(others.begin(), frame.guilty);
    others.insert(others.begin(), frame.thread);
    json rows;
    for (const ThreadId id : others) rows.push_back(describe(describe_thread(capture_, id), frame.threads[id]));
    for (const auto& [key, row] : frame.devices)
      rows.push_back(describe(key.second == Track::Content::gpu_work ? "GPU work" : "GPU", row));
    frame.keep_longest(frame.path);
    if (!frame.path.slices.empty()) rows.push_back(describe("Critical path", frame.path));
    return {{"length", (frame.end - frame.begin).count()},
            {"rows", rows},
            {"states", describe_states(frame)},
            {"guilty", frame.guilty != frame.thread ? describe_thread(capture_, frame.guilty) : ""}};
  }

  const Analysis& analysis_;
  const Capture& capture_;
  const FrameStream& stream_;
  std::vector<std::uint32_t> ranked_;  ///< The typical frame, and then the slowest.
  std::vector<ShownFrame> frames_;     ///< In order.
  ById<TrackId, Track> tracks_;
  ById<LabelId, std::pair<std::string, Category>> labels_;
  std::map<LabelId, std::size_t> numbers_;
  json names_ = json::array();
  std::size_t name_bytes_ = 0;
};

}  // namespace

json frame_timelines(const Analysis& analysis, StreamId id) {
  return analysis.capture.has_events ? TimelineWriter(analysis, id).make() : json();
}

}  // namespace frametap::inline page
