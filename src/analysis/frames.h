// Frame times, and which frame a call belongs to.
//
// Frame N is the work that ends with the Nth present: the calls that start after present N - 1 has returned and before
// present N has. Its frame time runs between those two returns, so the first recorded frame has none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/moments.h"
#include "model/spans.h"

namespace frametap {

/// Places in FrameStream::presents, from `first` up to but not including `last`.
struct FrameRange {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::size_t size() const { return last - first; }
};

/// The place of the frame that a call starting at `time` belongs to; presents.size() if it is after the last.
std::size_t frame_at(const FrameStream& stream, Nanoseconds time);

std::vector<Nanoseconds> frame_times(const FrameStream& stream, FrameRange range);
std::vector<Nanoseconds> present_waits(const FrameStream& stream, FrameRange range);

/// Figures of a list of times, which must not be empty.
class Distribution {
 public:
  explicit Distribution(std::vector<Nanoseconds> times);

  [[nodiscard]] const Moments& moments() const { return moments_; }
  /// Interpolates linearly between ranks.
  [[nodiscard]] Fraction percentile(std::int64_t percent) const;
  /// The count over the sum. Nothing if the sum is 0.
  [[nodiscard]] std::optional<double> rate() const;
  /// The same for the slowest 1% taken together, which is at least one.
  [[nodiscard]] std::optional<double> slowest_percent_rate() const;

 private:
  std::vector<Nanoseconds> sorted_;
  Moments moments_;
};

/// For each thread, the streams that it presents, the one with most frames first. A thread that presents none works
/// for the stream that has most frames in its process.
ById<ThreadId, std::vector<StreamId>> streams_by_thread(const Capture& capture);

/// Counts the graphics calls and the draws of each frame.
class FrameCallFold {
 public:
  struct Counts {
    std::uint64_t calls = 0;
    std::uint64_t draws = 0;
  };

  explicit FrameCallFold(const Capture& capture);

  void add(const SpanBatch& batch);
  [[nodiscard]] Counts of(StreamId stream, std::size_t frame) const { return counts_[stream][frame]; }

 private:
  const Capture& capture_;
  ById<ThreadId, std::vector<StreamId>> streams_;
  ById<StreamId, std::vector<Counts>> counts_;
};

}  // namespace frametap
