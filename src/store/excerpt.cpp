#include "store/excerpt.h"

#include "store/writer.h"

namespace frametap::store {
namespace {

class Excerpt {
 public:
  Excerpt(const CaptureReader& reader, Nanoseconds begin, Nanoseconds end, Descriptor file)
      : reader_(reader), capture_(reader.capture()), begin_(begin), end_(end), writer_(std::move(file)) {}

  int write(const RunInfo& run) {
    writer_.restate(capture_);
    writer_.describe(run);
    writer_.describe(capture_.progress.between(begin_, end_));
    for (const FrameStream& stream : capture_.streams) write_frames(stream);
    write_spans();
    AllTables::for_each([this]<class Row>() { for_each_row<Row>(reader_, [this](const Row& row) { copy(row); }); });
    writer_.finish();
    return writer_.error();
  }

 private:
  [[nodiscard]] bool contains(Nanoseconds time) const { return time >= begin_ && time < end_; }

  void copy(const auto& row) {
    if constexpr (requires { row.anchor(); }) {
      if (!contains(row.anchor().start)) return;
    }
    writer_.add(row);
  }
  void copy(const StateSpan& whole) {
    if (const StateSpan span = clipped(whole, begin_, end_); span.duration > Nanoseconds{}) writer_.add(span);
  }
  /// Earlier samples of memory say how much is held when the excerpt begins.
  void copy(const CounterSample& sample) {
    if (capture_.names[sample.name].category == category::counter ? contains(sample.time) : sample.time < end_)
      writer_.add(sample);
  }

  void write_frames(const FrameStream& stream) {
    const FrameIndices indices = frames_between(stream, begin_, end_);
    if (indices.first == indices.last) return;
    const StreamId id{streams_++};
    StreamInfo entry = stream;
    entry.first_frame = stream.frame_at(indices.first);
    writer_.define(id, entry);
    writer_.write_presents(id, stream.presents, indices.first, indices.last);
    for (std::size_t at = indices.first; at < std::min(indices.last, stream.shown.size()); ++at) {
      if (stream.shown[at] != FrameStream::not_known)
        writer_.add(Showing{id, stream.frame_at(at), stream.shown[at].count()});
    }
    std::vector<IntervalChange> intervals;
    for (const FrameStream::SwapInterval& change : stream.swap_intervals) {
      if (change.from_frame <= entry.first_frame) intervals.clear();
      if (change.from_frame < stream.frame_at(indices.last))
        intervals.push_back({id, {std::max(change.from_frame, entry.first_frame), change.interval}});
    }
    for (const IntervalChange& change : intervals) writer_.add(change);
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

  const CaptureReader& reader_;
  const Capture& capture_;
  Nanoseconds begin_;
  Nanoseconds end_;
  Writer writer_;
  std::uint32_t streams_ = 0;
};

}  // namespace

FrameIndices frames_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end) {
  const std::size_t last = stream.presents.first_ending_after(end);
  std::size_t first = 0;
  while (first < last && stream.presents[first].start < begin) ++first;
  return {first, last};
}

int write_excerpt(const CaptureReader& reader, const RunInfo& run, Nanoseconds begin, Nanoseconds end,
                  Descriptor file) {
  return Excerpt(reader, begin, end, std::move(file)).write(run);
}

}  // namespace frametap::store
