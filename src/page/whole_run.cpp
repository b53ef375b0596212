#include "page/whole_run.h"

#include <set>

#include "base/text.h"
#include "export/timeline/trace.h"
#include "page/flames.h"
#include "page/label_kinds.h"
#include "page/packed_rows.h"
#include "page/thinned_rows.h"

namespace frametap::inline page {
namespace {

using nlohmann::json;
using RowKind = ThinnedRows::Kind;

constexpr std::size_t most_events = 1'600'000;
constexpr std::size_t most_shown_threads = 200, most_shown_rows = 4000, most_message_texts = 5000;
constexpr std::size_t most_detailed_frames = 2000;

/// The slowest frames, each with the frame before it and the one after.
std::vector<ThinnedRows::Stretch> around_slow_frames(const Analysis& analysis) {
  std::vector<ThinnedRows::Stretch> all;
  const std::vector<FrameRef>& slow = analysis.study->slow_frames();
  for (const auto [id, index] : std::span(slow).first(std::min(slow.size(), most_detailed_frames))) {
    const FrameStream& stream = analysis.capture.streams[id];
    all.push_back({frame_begin(stream, index > first_timed(stream) ? index - 1 : index),
                   stream.presents.ends()[std::min<std::size_t>(index + 1, stream.presents.size() - 1)], all.size()});
  }
  std::ranges::sort(all, {}, &ThinnedRows::Stretch::begin);
  // Where two overlap, the shared part goes to the slower frame.
  std::vector<ThinnedRows::Stretch> apart;
  for (ThinnedRows::Stretch next : all) {
    if (!apart.empty() && next.begin < apart.back().end) {
      ThinnedRows::Stretch& last = apart.back();
      if (next.end <= last.end) {
        last.rank = std::min(last.rank, next.rank);
        continue;
      }
      next.begin = last.end = next.rank < last.rank ? std::max(next.begin, last.begin) : last.end;
    }
    apart.push_back(next);
  }
  std::vector<std::size_t> ranks;
  for (const auto& each : apart) ranks.push_back(each.rank);
  std::ranges::sort(ranks);
  for (auto& each : apart)
    each.rank = static_cast<std::size_t>(std::ranges::lower_bound(ranks, each.rank) - ranks.begin());
  return apart;
}

/// Those that present, and then those with the most spans and states.
ById<ThreadId, bool> busiest_threads(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::vector<ThreadId> ranked = capture.threads.ids();
  std::erase_if(ranked, [&](ThreadId id) { return !analysis.selection.keeps(id); });
  if (ranked.size() > most_shown_threads) {
    ById<ThreadId, std::uint64_t> counts(capture.threads.size());
    const BatchSource next = analysis.selection.apply(analysis.reader.spans());
    for (SpanBatch batch; next(batch);) counts[batch.thread] += batch.size();
    for_each_row<StateSpan>(analysis.reader, [&](const StateSpan& span) { ++counts[span.thread]; });
    for (const FrameStream& stream : capture.streams) {
      for (const ThreadId id : stream.presents.threads()) counts[id] = UINT64_MAX;
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](ThreadId id) { return counts[id]; });
    ranked.resize(most_shown_threads);
  }
  ById<ThreadId, bool> is_shown(capture.threads.size());
  for (const ThreadId id : ranked) is_shown[id] = true;
  return is_shown;
}

/// Gives ids in the order in which they are first asked for.
template <class Key>
class Numbering {
 public:
  std::uint32_t operator()(const Key& key) {
    const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<std::uint32_t>(keys.size()));
    if (is_new) keys.push_back(key);
    return entry->second;
  }

  std::vector<Key> keys;

 private:
  std::map<Key, std::uint32_t> numbers_;
};

class WholeRunWriter final : public TraceWriter {
 public:
  explicit WholeRunWriter(const Analysis& analysis)
      : analysis_(analysis),
        capture_(analysis.capture),
        is_shown_(busiest_threads(analysis)),
        rows_(around_slow_frames(analysis), most_events) {}

  json make(std::size_t most_bytes) && {
    write_trace(analysis_, *this);
    add_unfinished_frame();
    add_samples();
    for_each_row<Wait>(analysis_.reader, [this](const Wait& wait) {
      if (wait.has_waker() && analysis_.selection.keeps(wait))
        add_arrow(wait.waker, wait.woken, track_of(wait.span.thread), wait.span.end());
    });
    if (rows_.added() == 0) return {};
    for (std::size_t most = most_events;;) {
      rows_.thin_to(most);
      const std::string packed = pack();
      if (packed.size() <= most_bytes || most == 0) return {{"rows", places_.size()}, {"packed", packed}};
      most = std::min(most, rows_.kept()) * 95 / 100 * most_bytes / packed.size();
    }
  }

  void declare(const Track& track) override {
    const bool is_of_thread =
        track.kind == Track::Kind::thread ||
        (track.kind == Track::Kind::row && tracks_[track.parent].track.kind == Track::Kind::thread);
    const TrackId id = tracks_.add({track, !is_of_thread || is_shown_[track.thread]});
    if (track.kind != Track::Kind::thread) return;
    const Thread& thread = capture_.threads[track.thread];
    tracks_[id].track.name = describe_thread(capture_, track.thread);
    tracks_[id].is_shown ? void(thread_tracks_[{thread.pid, thread.tid}] = id) : void(++threads_left_out_);
  }
  void declare(const Label& label) override {
    const bool is_own_kind =
        std::set<std::string_view>{"frame", "vsync", "thread_state", "message"}.contains(label.category);
    labels_.add({shortened(label.name, 200), is_own_kind ? std::string(label.category) : kind_of(category_of(label))});
  }
  void begin(TrackId id, const TraceEvent& slice) override {
    add_event(id, slice, tracks_[id].depth++);
    if (slice.work != nullptr) add_arrow(slice.work->thread, slice.work->issued, id, slice.time);
  }
  void end(TrackId id, Nanoseconds /*time*/) override { --tracks_[id].depth; }
  void instant(TrackId id, const TraceEvent& event) override { add_event(id, event, tracks_[id].depth); }
  void count(TrackId id, LabelId label, Nanoseconds time, double value) override {
    add(level_of(id, 0), {id, "values"}, RowKind::values,
        {std::max(time, capture_.progress.begin), {}, value, index_of(label)});
  }
  void finish() override {}

 private:
  static constexpr std::size_t no_row = SIZE_MAX;
  /// Such a label is the place of a message's own text.
  static constexpr std::uint32_t first_text = 1U << 31;

  struct ShownTrack {
    Track track;
    bool is_shown;
    std::size_t depth = 0;
    std::vector<std::size_t> levels;
    std::size_t samples = no_row;
  };
  struct RowPlace {
    TrackId track;
    const char* content;
    TrackId from{};  ///< Of arrows.
  };

  std::size_t& level_of(TrackId id, std::size_t depth) {
    std::vector<std::size_t>& levels = tracks_[id].levels;
    if (depth >= levels.size()) levels.resize(depth + 1, no_row);
    return levels[depth];
  }

  void add(std::size_t& row, const RowPlace& place, RowKind kind, const ThinnedRows::Event& event) {
    if (!tracks_[place.track].is_shown) return;
    if (row == no_row && places_.size() < most_shown_rows) row = rows_.add_row(kind), places_.push_back(place);
    row != no_row ? rows_.add(row, event) : void(++events_left_out_);
  }

  void add_event(TrackId id, const TraceEvent& event, std::size_t depth) {
    const bool is_numbered = !event.annotations.empty() && event.annotations.front().key == "frame";
    std::uint32_t label = index_of(event.label);
    if (!is_numbered && !event.own_name.empty() && texts_.keys.size() < most_message_texts)
      label = first_text + texts_(shortened(event.own_name, 200));
    add(level_of(id, depth), {id, is_numbered ? "numbered" : "slices"},
        is_numbered ? RowKind::numbered : RowKind::slices,
        {event.time, event.duration, is_numbered ? static_cast<double>(event.annotations.front().value) : 0, label});
  }

  [[nodiscard]] std::optional<TrackId> track_of(ThreadId id) const {
    const auto found = thread_tracks_.find({capture_.threads[id].pid, capture_.threads[id].tid});
    return found != thread_tracks_.end() ? std::optional(found->second) : std::nullopt;
  }

  void add_arrow(ThreadId thread, Nanoseconds start, std::optional<TrackId> to, Nanoseconds end) {
    const std::optional<TrackId> from = track_of(thread);
    if (!from || !to || end < start) return;
    add(arrows_.try_emplace({*from, *to}, no_row).first->second, {*to, "arrows", *from}, RowKind::numbered,
        {start, end - start, 0, 0});
  }

  void add_unfinished_frame() {
    const std::optional<StreamId> id = analysis_.selection.main_stream();
    const std::optional<UnfinishedFrame> hang = id ? analysis_.study->of(*id).unfinished : std::nullopt;
    if (!id || !hang) return;
    const FrameStream& stream = capture_.streams[*id];
    const Annotation number[] = {{"frame", stream.frame_at(stream.presents.size())}};
    for (const TrackId track : tracks_.ids()) {
      if (tracks_[track].track.name == "Frames of " + stream.name)
        return add_event(
            track, {labels_.add({"Unfinished frame", "frame"}), stream.presents.back().end, hang->time, {}, number}, 0);
    }
  }

  void add_samples() {
    for_each_row<StackSample>(analysis_.reader, [this](const StackSample& sample) {
      if (sample.kind != StackSample::Kind::cpu || !analysis_.selection.keeps(sample)) return;
      const Thread& thread = capture_.threads[sample.thread];
      if (is_shown_[sample.thread] && !track_of(sample.thread)) {
        declare(
            Track{.kind = Track::Kind::thread, .pid = static_cast<std::int32_t>(thread.pid), .thread = sample.thread});
      }
      if (const std::optional<TrackId> id = track_of(sample.thread)) {
        add(tracks_[*id].samples, {*id, "samples"}, RowKind::samples,
            {sample.time, {}, static_cast<double>(sample.weight.count()), index_of(sample.stack)});
      }
    });
  }

  [[nodiscard]] json describe_track(TrackId id, Numbering<TrackId>& numbers) const {
    const Track& track = tracks_[id].track;
    constexpr const char* kinds[] = {"process", "thread", "row", "counter", "bytes"};
    constexpr const char* contents[] = {"", "calls", "states", "gpu", "gpu", "path"};
    json entry = {{"name", shortened(track.name, 120)},
                  {"kind", kinds[static_cast<int>(track.kind)]},
                  {"content", contents[static_cast<int>(track.content)]},
                  {"pid", track.pid}};
    if (track.kind > Track::Kind::thread) entry["parent"] = numbers(track.parent);
    if (const std::optional<StreamId> main = analysis_.selection.main_stream()) {
      const FrameStream& stream = capture_.streams[*main];
      if (track.name == "Frames of " + stream.name ||
          (!stream.presents.empty() && track_of(stream.presents.back().thread) == id))
        entry["isMain"] = true;
    }
    return entry;
  }

  /// The rows, and then JSON that says what they are. It has only the labels and the stacks that are left in them.
  [[nodiscard]] std::string pack() const {
    PackedRows packed;
    Numbering<TrackId> tracks;
    Numbering<std::uint32_t> labels;
    Numbering<FunctionId> functions;
    Numbering<std::pair<std::int64_t, std::uint32_t>> nodes;
    std::map<std::uint32_t, std::uint32_t> stack_nodes;
    const auto node_of = [&](std::uint32_t stack) {
      const auto [entry, is_new] = stack_nodes.try_emplace(stack);
      std::int64_t node = -1;
      for (const StackFrame& frame : is_new ? analysis_.stacks().frames_of(StackId{stack}) : std::vector<StackFrame>())
        node = entry->second = nodes({node, functions(frame.function)});
      return entry->second;
    };
    json about = {
        {"rows", json::array()}, {"tracks", json::array()}, {"labels", json::array()}, {"functions", json::array()}};
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const auto [id, content, from] = places_[at];
      const auto& [kind, events] = rows_.rows()[at];
      const std::vector<std::size_t>& levels = tracks_[id].levels;
      json& row = about["rows"].emplace_back(json{{"track", tracks(id)}, {"content", content}});
      if (const auto level = std::ranges::find(levels, at); level != levels.end()) {
        row["depth"] = level - levels.begin();
        packed.add(events, std::ref(labels));
      } else if (kind == RowKind::samples) {
        packed.add(events, node_of);
      } else {
        row["from"] = tracks(from);
        packed.add(events, std::identity());
      }
    }
    // Describing a track may add its parent.
    while (about["tracks"].size() < tracks.keys.size())
      about["tracks"].push_back(describe_track(tracks.keys[about["tracks"].size()], tracks));
    for (const std::uint32_t label : labels.keys)
      about["labels"].push_back(label < first_text
                                    ? labels_[LabelId{label}]
                                    : std::array{texts_.keys[label - first_text], std::string("message")});
    for (const FunctionId id : functions.keys) about["functions"].push_back(describe_function(analysis_.stacks()[id]));
    about["nodes"] = nodes.keys;
    describe_limits(about);
    packed.add(about.dump(-1, ' ', false, json::error_handler_t::replace));
    return packed.finish();
  }

  void describe_limits(json& about) const {
    about["begin"] =
        capture_.is_imported() ? 0 : std::max(capture_.progress.begin, analysis_.selection.begin()).count();
    about["origin"] = analysis_.origin.count();
    about["events"] = rows_.added(), about["kept"] = rows_.kept(), about["slice"] = rows_.slice().count();
    about["threadsLeftOut"] = threads_left_out_, about["eventsLeftOut"] = events_left_out_;
    json& whole = about["whole"] = json::array();
    for (const ThinnedRows::Stretch& each : rows_.whole_stretches())
      whole.push_back({each.begin.count(), each.end.count()});
  }

  const Analysis& analysis_;
  const Capture& capture_;
  ById<ThreadId, bool> is_shown_;
  ThinnedRows rows_;
  std::vector<RowPlace> places_;  ///< By row.
  ById<TrackId, ShownTrack> tracks_;
  ById<LabelId, std::array<std::string, 2>> labels_;  ///< The text and the kind.
  Numbering<std::string> texts_;
  std::map<std::pair<std::int64_t, std::int64_t>, TrackId> thread_tracks_;  ///< By pid and tid.
  std::map<std::pair<TrackId, TrackId>, std::size_t> arrows_;
  std::uint64_t threads_left_out_ = 0, events_left_out_ = 0;
};

}  // namespace

json whole_run_timeline(const Analysis& analysis, std::size_t most_bytes) {
  return analysis.capture.has_events || !analysis.capture.streams.empty() ? WholeRunWriter(analysis).make(most_bytes)
                                                                          : json();
}

}  // namespace frametap::inline page
