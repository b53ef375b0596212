// Count, sum, extremes and deviation of durations, in exact integer arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/table.h"
#include "base/time.h"

namespace frametap::inline analysis {

class Moments {
 public:
  void add(Nanoseconds duration, std::uint64_t times = 1) {
    const auto value = static_cast<std::uint64_t>(duration.count());
    count_ += times;
    sum_ += value * times;
    squares_ += Wide{value} * value * times;
    min_ = std::min(min_, duration);
    max_ = std::max(max_, duration);
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] Nanoseconds total() const { return Nanoseconds(sum_); }
  [[nodiscard]] Nanoseconds min() const { return min_; }
  [[nodiscard]] Nanoseconds max() const { return max_; }
  [[nodiscard]] Fraction mean() const { return {total().count(), static_cast<std::int64_t>(count_)}; }

  /// The sample's (n - 1), and 0 for a single value.
  [[nodiscard]] double deviation() const {
    return deviation_less(static_cast<double>(sum_ % std::max<std::uint64_t>(count_, 1)));
  }
  /// The same about the mean's whole part, as Tracy has it.
  [[nodiscard]] double rough_deviation() const { return deviation_less(0); }

 private:
  using Wide = __uint128_t;

  [[nodiscard]] double deviation_less(double rest) const {
    if (count_ < 2) return 0;
    // Taken about the mean's whole part first, so that nothing large is subtracted in floating point.
    const std::uint64_t whole = sum_ / count_;
    const Wide about_whole = squares_ - 2 * Wide{whole} * sum_ + Wide{whole} * whole * count_;
    const auto count = static_cast<double>(count_);
    return std::sqrt(std::max(0.0, static_cast<double>(about_whole) - rest * rest / count) / (count - 1));
  }

  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  Wide squares_ = 0;
  Nanoseconds min_ = Nanoseconds::max();
  Nanoseconds max_{};
};

}  // namespace frametap::inline analysis
