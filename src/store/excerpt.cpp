#include "store/excerpt.h"

#include <set>

#include "model/diagnostics.h"
#include "store/code_excerpt.h"

namespace frametap::store {
namespace {

template <class Id>
bool is_chosen(const ById<Id, bool>& chosen, Id id) {
  return index_of(id) >= chosen.size() || chosen[id];
}

class Excerpt {
 public:
  Excerpt(const CaptureReader& reader, const Cut& cut, Descriptor file)
      : reader_(reader),
        capture_(reader.capture()),
        cut_(cut),
        writer_(std::move(file)),
        code_(reader, writer_),
        new_names_(capture_.names.size(), no_name) {
    for (const ThreadId id : capture_.threads.ids()) {
      if (is_chosen(cut.threads, id)) processes_.insert(capture_.threads[id].process);
    }
  }

  int write(RunInfo run) {
    for (const ThreadId id : capture_.threads.ids()) writer_.define(id, capture_.threads[id]);
    for (const QueueId id : capture_.queues.ids()) writer_.define(id, capture_.queues[id]);
    for (const Diagnostic& diagnostic : cut_.diagnostics) writer_.warn(diagnostic);
    writer_.describe(capture_.progress.between(cut_.begin, cut_.end));

    const std::optional<UnfinishedFrame> hang = std::exchange(run.unfinished_frame, std::nullopt);
    std::uint32_t streams = 0;
    for (const StreamId id : capture_.streams.ids()) {
      if (!write_frames(capture_.streams[id], StreamId{streams})) continue;
      if (hang && hang->stream == id && cut_.end >= capture_.progress.end)
        run.unfinished_frame = {StreamId{streams}, hang->time, hang->cause, hang->whereabouts};
      ++streams;
    }
    for (const Diagnostic& diagnostic : capture_.diagnostics) {
      if (run.unfinished_frame || diagnostic.code != diagnostics::unfinished_frame.code) writer_.warn(diagnostic);
    }
    writer_.describe(run);

    write_spans();
    using Copied = EventTables::With<InstructionCount>;
    Copied::for_each([this]<class Row>() { for_each_row<Row>(reader_, [this](const Row& row) { copy(row); }); });
    write_memory_levels();
    for (auto [key, sample] : earlier_values_) sample.time = std::max(cut_.begin, capture_.progress.begin), add(sample);
    code_.finish();
    writer_.finish();
    return writer_.error();
  }

 private:
  [[nodiscard]] bool contains(Nanoseconds start, Nanoseconds duration) const {
    return (cut_.edges == Cut::Edges::kept ? start + duration : start) >= cut_.begin && start < cut_.end;
  }

  NameId copy(NameId name) {
    if (name == no_name) return no_name;
    if (new_names_[name] == no_name) writer_.define(new_names_[name] = NameId{name_count_++}, capture_.names[name]);
    return new_names_[name];
  }

  void add(auto row) {
    for_each_id<NameId>(row, [this](NameId& name) { name = copy(name); });
    for_each_id<StackId>(row, [this](StackId& stack) { stack = code_.copy(stack); });
    writer_.add(row);
  }

  void copy(const auto& row) {
    if constexpr (requires { row.queue; }) {
      if (!is_chosen(cut_.queues, row.queue)) return;
    }
    if constexpr (requires { row.anchor(); }) {
      Span at = row.anchor();
      if constexpr (requires { row.duration; }) at.duration = row.duration;
      if (!contains(at.start, at.duration) || !is_chosen(cut_.threads, at.thread) || !is_chosen(cut_.names, at.name))
        return;
    }
    add(row);
  }

  void copy(const StateSpan& whole) {
    const StateSpan span = clipped(whole, cut_.begin, cut_.end);
    if (span.duration > Nanoseconds{} && is_chosen(cut_.threads, span.thread)) add(span);
  }

  /// The last samples of memory before the excerpt say how much is held when it begins.
  void copy(const CounterSample& sample) {
    const ProcessId process = capture_.threads[sample.thread].process;
    if (capture_.names[sample.name].category == category::counter) {
      if (cut_.edges != Cut::Edges::kept || sample.time >= cut_.begin) return copy<CounterSample>(sample);
      CounterSample& last = earlier_values_[{process, sample.name}];
      return sample.time >= last.time ? void(last = sample) : void();
    }
    if (!processes_.contains(process) || !is_chosen(cut_.names, sample.name) || sample.time >= cut_.end) return;
    if (sample.time < cut_.begin) return void(memory_levels_[{process, sample.name}] = sample);
    write_memory_levels();
    add(sample);
  }

  void write_memory_levels() {
    std::vector<CounterSample> samples;
    for (const auto& [key, sample] : std::exchange(memory_levels_, {})) samples.push_back(sample);
    std::ranges::stable_sort(samples, {}, &CounterSample::time);
    for (const CounterSample& sample : samples) add(sample);
  }

  /// Returns false if it has none in the excerpt.
  bool write_frames(const FrameStream& stream, StreamId id) {
    auto [first, last] = frames_between(stream, cut_.begin, cut_.end);
    if (cut_.edges != Cut::Edges::left_out && !stream.has_gaps && first > 0 &&
        stream.presents[first - 1].end >= cut_.begin)
      --first;
    if (first == last || !processes_.contains(capture_.threads[stream.presents[first].thread].process)) return false;
    StreamInfo entry = stream;
    entry.first_frame = stream.frame_at(first);
    writer_.define(id, entry);
    writer_.write_presents(id, stream.presents, first, last);
    for (std::size_t at = first; at < std::min(last, stream.shown.size()); ++at) {
      if (stream.shown[at] != FrameStream::not_known)
        writer_.add(Showing{id, stream.frame_at(at), stream.shown[at].count()});
    }
    std::vector<IntervalChange> intervals;
    for (const FrameStream::SwapInterval& change : stream.swap_intervals) {
      if (change.from_frame <= entry.first_frame) intervals.clear();
      if (change.from_frame < stream.frame_at(last))
        intervals.push_back({id, {std::max(change.from_frame, entry.first_frame), change.interval}});
    }
    for (const IntervalChange& change : intervals) writer_.add(change);
    return true;
  }

  void write_spans() {
    const Nanoseconds latest_end = cut_.edges == Cut::Edges::left_out ? cut_.end : Nanoseconds::max();
    const BatchSource next = reader_.spans();
    for (SpanBatch batch; next(batch);) {
      if (!is_chosen(cut_.threads, batch.thread)) continue;
      std::size_t kept = 0;
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const Nanoseconds start = batch.starts[row], duration = batch.durations[row];
        if (contains(start, duration) && start + duration <= latest_end && is_chosen(cut_.names, batch.names[row]))
          batch.set(kept++, copy(batch.names[row]), start, duration, copy(batch.inside[row]));
      }
      batch.resize(kept);
      writer_.write_spans(batch);
    }
  }

  const CaptureReader& reader_;
  const Capture& capture_;
  const Cut& cut_;
  Writer writer_;
  CodeExcerpt code_;
  ById<NameId, NameId> new_names_;
  std::uint32_t name_count_ = 0;
  std::set<ProcessId> processes_;  ///< Those that have a chosen thread.
  std::map<std::pair<ProcessId, NameId>, CounterSample> memory_levels_, earlier_values_;
};

}  // namespace

FrameIndices frames_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end) {
  const std::size_t last = stream.presents.first_ending_after(end);
  std::size_t first = 0;
  while (first < last && stream.presents[first].start < begin) ++first;
  return {first, last};
}

int write_excerpt(const CaptureReader& reader, RunInfo run, const Cut& cut, Descriptor file) {
  return Excerpt(reader, cut, std::move(file)).write(std::move(run));
}

}  // namespace frametap::store
