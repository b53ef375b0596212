#include "store/excerpt.h"

#include "store/writer.h"

namespace frametap::store {
namespace {

class Excerpt {
 public:
  Excerpt(const CaptureReader& reader, Nanoseconds begin, Nanoseconds end, Descriptor file)
      : reader_(reader), capture_(reader.capture()), begin_(begin), end_(end), writer_(std::move(file)) {}

  int write(const RunInfo& run) {
    write_catalog(run);
    for (const FrameStream& stream : capture_.streams) write_frames(stream);
    write_spans();
    copy(reader_.gpu_work(), [this](const GpuWork& work) { return contains(work.issued); });
    copy(reader_.thread_states(), [this](StateSpan& span) {
      span = clipped(span, begin_, end_);
      return span.duration > Nanoseconds{};
    });
    // Earlier samples of memory say how much is held when the excerpt begins.
    copy(reader_.counters(), [this](const CounterSample& sample) {
      return capture_.names[sample.name].category == Category::counter ? contains(sample.time) : sample.time < end_;
    });
    for_each_item(reader_.messages(), [this](const Message& message) {
      if (contains(message.time)) writer_.add_message(message);
    });
    writer_.finish();
    return writer_.error();
  }

 private:
  [[nodiscard]] bool contains(Nanoseconds time) const { return time >= begin_ && time < end_; }

  void write_catalog(const RunInfo& run) {
    Progress progress = capture_.progress;
    progress.overhead = in_proportion(progress.overhead, end_ - begin_, progress.end - progress.begin);
    progress.begin = begin_;
    progress.end = end_;
    writer_.catalog().run = run;
    writer_.catalog().progress = progress;
    for (const Diagnostic& each : capture_.diagnostics) writer_.catalog().diagnostics[each.name] = each;
    for (const NameId id : capture_.names.ids()) writer_.room_in_catalog().names[id] = capture_.names[id];
    for (const ThreadId id : capture_.threads.ids()) writer_.room_in_catalog().threads[id] = capture_.threads[id];
    for (const DeviceId id : capture_.devices.ids()) writer_.room_in_catalog().devices[id] = capture_.devices[id];
  }

  void write_frames(const FrameStream& stream) {
    const FrameIndices indices = frames_between(stream, begin_, end_);
    if (indices.first == indices.last) return;
    const StreamId id{streams_++};
    FrameStream entry = stream;
    entry.first_frame = stream.frame_at(indices.first);
    entry.presents = {};
    writer_.room_in_catalog().streams[id] = entry;
    for (std::size_t at = indices.first; at < indices.last; at += max_rows)
      writer_.write_presents(
          id, std::span(stream.presents).subspan(at, std::min<std::size_t>(max_rows, indices.last - at)));

    std::vector<Showing> showings;
    for (std::size_t at = indices.first; at < std::min(indices.last, stream.shown.size()); ++at) {
      if (stream.shown[at] != FrameStream::not_known) showings.push_back({id, stream.frame_at(at), stream.shown[at]});
    }
    write_items(showings);
    std::vector<IntervalChange> intervals;
    for (const FrameStream::SwapInterval& change : stream.swap_intervals) {
      if (change.from_frame <= entry.first_frame) intervals.clear();
      if (change.from_frame < stream.frame_at(indices.last))
        intervals.push_back({id, {std::max(change.from_frame, entry.first_frame), change.interval}});
    }
    write_items(intervals);
  }

  void write_spans() {
    const BatchSource next = reader_.spans();
    for (SpanBatch batch; next(batch);) {
      std::size_t kept = 0;
      for (std::size_t row = 0; row < batch.size(); ++row) {
        if (contains(batch.starts[row]) && batch.starts[row] + batch.durations[row] <= end_)
          batch.set(kept++, batch.names[row], batch.starts[row], batch.durations[row], batch.inside[row]);
      }
      batch.resize(kept);
      writer_.write_spans(batch);
    }
  }

  /// `keep` may change an item.
  template <class T, class Keep>
  void copy(const ItemSource<T>& next, Keep keep) {
    for (std::vector<T> items; next(items);) {
      std::vector<T> kept;
      for (T& item : items) {
        if (keep(item)) kept.push_back(item);
      }
      write_items(kept);
    }
  }

  template <class T>
  void write_items(const std::vector<T>& items) {
    for (std::size_t at = 0; at < items.size(); at += max_rows)
      writer_.write_table<T>(std::span(items).subspan(at, std::min<std::size_t>(max_rows, items.size() - at)));
  }

  const CaptureReader& reader_;
  const Capture& capture_;
  Nanoseconds begin_;
  Nanoseconds end_;
  Writer writer_;
  std::uint32_t streams_ = 0;
};

}  // namespace

FrameIndices frames_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end) {
  const std::vector<Present>& all = stream.presents;
  const auto last = std::ranges::upper_bound(all, end, {}, &Present::end);
  const auto first = std::find_if(all.begin(), last, [begin](const Present& each) { return each.start >= begin; });
  return {static_cast<std::size_t>(first - all.begin()), static_cast<std::size_t>(last - all.begin())};
}

int write_excerpt(const CaptureReader& reader, const RunInfo& run, Nanoseconds begin, Nanoseconds end,
                  Descriptor file) {
  return Excerpt(reader, begin, end, std::move(file)).write(run);
}

}  // namespace frametap::store
