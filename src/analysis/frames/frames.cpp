#include "analysis/frames/frames.h"

#include <fmt/format.h>
#include <algorithm>
#include <numeric>

namespace frametap::inline analysis {
namespace {

std::optional<double> per_second(std::size_t count, Nanoseconds total) {
  if (total.count() <= 0) return std::nullopt;
  return static_cast<double>(count) / to_seconds(total);
}

}  // namespace

std::string counted_marker(const StreamInfo& stream) {
  return stream.marker_every > 1 ? fmt::format("{} x {}", stream.marker_every, stream.marker) : stream.marker;
}

bool is_beside_viewer(const Capture& capture, const FrameStream& steps) {
  return std::ranges::any_of(capture.streams, [&](const FrameStream& other) {
    return !other.is_marked() && other.presents.size() > 2 && !steps.presents.empty() &&
           other.presents.back().end > steps.presents.front().end;
  });
}

int standing_of(const Capture& capture, const FrameStream& stream) {
  if (!stream.is_marked()) return 2;
  if (stream.marker == capture.run.frame_marker) return 3;
  if (stream.is_inferred) return is_beside_viewer(capture, stream) ? 0 : 3;
  return stream.marker == own_frame_mark || stream.marker == tracy_frame_mark ? 1 : 0;
}

std::vector<Nanoseconds> frame_times(const FrameStream& stream, FrameRange range) {
  std::vector<Nanoseconds> times;
  times.reserve(range.size());
  for (std::size_t i = std::max(range.first, first_timed(stream)); i < range.last; ++i) {
    times.push_back(frame_time(stream, i));
  }
  return times;
}

Nanoseconds median_in_place(std::vector<Nanoseconds>& times) {
  if (times.empty()) return {};
  const auto upper = times.begin() + std::ssize(times) / 2;
  std::nth_element(times.begin(), upper, times.end());
  return times.size() % 2 != 0 ? *upper : (*std::max_element(times.begin(), upper) + *upper) / 2;
}

Distribution::Distribution(std::vector<Nanoseconds> times) : times_(std::move(times)) {
  for (const Nanoseconds time : times_) moments_.add(time);
}

std::vector<Nanoseconds>::iterator Distribution::select(std::size_t rank) {
  // Rising ranks, as reports ask for them, each leave less to look through.
  const auto index = times_.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(times_.begin() + static_cast<std::ptrdiff_t>(rank >= selected_ ? selected_ : 0), index,
                   times_.end());
  selected_ = rank;
  return index;
}

Fraction Distribution::percentile(std::int64_t percent) {
  const std::int64_t hundredths_of_rank = percent * static_cast<std::int64_t>(times_.size() - 1);
  const auto below = select(static_cast<std::size_t>(hundredths_of_rank / 100));
  const Nanoseconds step =
      below + 1 != times_.end() ? *std::min_element(below + 1, times_.end()) - *below : Nanoseconds{};
  return {(*below * 100 + step * (hundredths_of_rank % 100)).count(), 100};
}

std::optional<double> Distribution::rate() const { return per_second(times_.size(), moments_.total()); }

std::optional<double> Distribution::slowest_percent_rate() {
  const std::size_t count = (times_.size() + 99) / 100;
  return per_second(count, std::accumulate(select(times_.size() - count), times_.end(), Nanoseconds{}));
}

}  // namespace frametap::inline analysis
