// Frame times and their figures.
//
// Frame N ends with the Nth present. Its time runs from the return of the one before, so the first recorded has none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/moments.h"
#include "model/capture.h"

namespace frametap {

/// Places in FrameStream::presents, from `first` up to but not including `last`.
struct FrameRange {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::size_t size() const { return last - first; }
};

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

}  // namespace frametap
