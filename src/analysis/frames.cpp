#include "analysis/frames.h"

#include <algorithm>
#include <numeric>

namespace frametap {
namespace {

std::optional<double> per_second(std::size_t count, Nanoseconds total) {
  if (total.count() <= 0) return std::nullopt;
  return static_cast<double>(count) / to_seconds(total);
}

}  // namespace

std::vector<Nanoseconds> frame_times(const FrameStream& stream, FrameRange range) {
  std::vector<Nanoseconds> times;
  for (std::size_t i = std::max<std::size_t>(range.first, 1); i < range.last; ++i) {
    times.push_back(stream.presents[i].end - stream.presents[i - 1].end);
  }
  return times;
}

std::vector<Nanoseconds> present_waits(const FrameStream& stream, FrameRange range) {
  std::vector<Nanoseconds> times;
  for (std::size_t i = range.first; i < range.last; ++i)
    times.push_back(stream.presents[i].end - stream.presents[i].start);
  return times;
}

Distribution::Distribution(std::vector<Nanoseconds> times) : sorted_(std::move(times)) {
  std::sort(sorted_.begin(), sorted_.end());
  for (const Nanoseconds time : sorted_) moments_.add(time);
}

Fraction Distribution::percentile(std::int64_t percent) const {
  const std::int64_t hundredths_of_rank = percent * static_cast<std::int64_t>(sorted_.size() - 1);
  const auto below = static_cast<std::size_t>(hundredths_of_rank / 100);
  const Nanoseconds step = sorted_[std::min(below + 1, sorted_.size() - 1)] - sorted_[below];
  return {(sorted_[below] * 100 + step * (hundredths_of_rank % 100)).count(), 100};
}

std::optional<double> Distribution::rate() const { return per_second(sorted_.size(), moments_.total()); }

std::optional<double> Distribution::slowest_percent_rate() const {
  const std::size_t count = (sorted_.size() + 99) / 100;
  return per_second(count,
                    std::accumulate(sorted_.end() - static_cast<std::ptrdiff_t>(count), sorted_.end(), Nanoseconds{}));
}

}  // namespace frametap
