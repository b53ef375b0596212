#include "page/timelines.h"

#include <fmt/format.h>

#include <set>

#include "page/page.h"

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
  NameId name;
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
  std::map<ThreadId, TimelineRow> threads;
  std::map<std::pair<DeviceId, bool>, TimelineRow> devices;  ///< The second is true for named work.
  std::vector<StateSpan> states;

  void add(TimelineRow& row, Nanoseconds start, Nanoseconds duration, NameId name) const {
    const Slice slice{start - begin, duration, name};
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

/// As the style sheet colours them.
const char* kind_of(Category category) {
  if (is_on_gpu(category)) return "gpu";
  return is_driver_call(category) ? "api" : is_call(category) ? "os" : "zone";
}

class TimelineFold {
 public:
  TimelineFold(const Analysis& analysis, StreamId id)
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
    for (const std::uint32_t index : std::set(ranked_.begin(), ranked_.end()))
      frames_.push_back(
          {index, frame_begin(stream_, index), stream_.presents[index].end, stream_.presents[index].thread});
  }

  json make() && {
    if (ranked_.empty()) return {};
    add_spans();
    add_states_and_gpu_work();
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

 private:
  template <class Visit>
  void for_frames(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit) {
    for (auto frame = std::ranges::upper_bound(frames_, start, {}, &ShownFrame::end);
         frame != frames_.end() && frame->begin < std::max(end, start + Nanoseconds(1)); ++frame) {
      if (capture_.threads[thread].process == capture_.threads[frame->thread].process) visit(*frame);
    }
  }

  void add_spans() {
    const BatchSource next = analysis_.reader.spans();
    for (SpanBatch batch; next(batch);) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const Nanoseconds start = batch.starts[row], duration = batch.durations[row];
        for_frames(batch.thread, start, start + duration, [&](ShownFrame& frame) {
          const Category category = capture_.names[batch.names[row]].category;
          const bool is_own = batch.thread == frame.thread;
          // Idle threads wait all frame long, and would crowd out those at work.
          if (category == Category::wake_up || (!is_own && category == Category::os)) return;
          if (!is_own && frame.threads.size() >= most_rows && !frame.threads.contains(batch.thread)) return;
          TimelineRow& its = frame.threads[batch.thread];
          frame.add(its, start, duration, batch.names[row]);
          its.weight += std::min(start + duration, frame.end) - std::max(start, frame.begin);
        });
      }
    }
  }

  void add_states_and_gpu_work() {
    for_each_item(analysis_.reader.thread_states(), [&](const StateSpan& span) {
      for_frames(span.thread, span.start, span.end(), [&](ShownFrame& frame) {
        if (span.thread == frame.thread) frame.states.push_back(clipped(span, frame.begin, frame.end));
      });
    });
    for_each_item(analysis_.reader.gpu_work(), [&](const GpuWork& work) {
      if (!work.is_measured || !analysis_.selection.keeps(work.device)) return;
      for_frames(work.thread, work.start, work.end, [&](ShownFrame& frame) {
        const std::pair key(work.device, !work.is_batch());
        if (frame.devices.size() < most_rows || frame.devices.contains(key))
          frame.add(frame.devices[key], work.start, work.end - work.start, work.name);
      });
    });
  }

  std::size_t number_of(NameId id) {
    const auto [entry, is_new] = numbers_.try_emplace(id, names_.size());
    if (!is_new) return entry->second;
    const std::string text = id == no_name ? "GPU busy" : shortened(printed_name(capture_.names[id]), 120);
    names_.push_back({text, id == no_name ? "gpu" : kind_of(capture_.names[id].category)});
    name_bytes_ += text.size() + 12;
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
      if (thread != frame.thread) others.push_back(thread);
    }
    std::ranges::stable_sort(others, std::greater(), [&](ThreadId thread) { return frame.threads[thread].weight; });
    others.resize(std::min(others.size(), most_other_threads));
    others.insert(others.begin(), frame.thread);
    json rows;
    for (const ThreadId id : others)
      rows.push_back(
          describe(fmt::format("{} ({})", capture_.threads[id].name, capture_.threads[id].tid), frame.threads[id]));
    for (const auto& [key, row] : frame.devices) rows.push_back(describe(key.second ? "GPU work" : "GPU", row));
    return {{"length", (frame.end - frame.begin).count()}, {"rows", rows}, {"states", describe_states(frame)}};
  }

  const Analysis& analysis_;
  const Capture& capture_;
  const FrameStream& stream_;
  std::vector<std::uint32_t> ranked_;  ///< The typical frame, and then the slowest.
  std::vector<ShownFrame> frames_;     ///< In order.
  std::map<NameId, std::size_t> numbers_;
  json names_ = json::array();
  std::size_t name_bytes_ = 0;
};

}  // namespace

json frame_timelines(const Analysis& analysis, StreamId id) {
  return analysis.capture.has_events ? TimelineFold(analysis, id).make() : json();
}

}  // namespace frametap::inline page
