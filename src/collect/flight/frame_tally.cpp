#include "collect/flight/frame_tally.h"

#include <bit>

#include "model/slow_limit.h"

namespace frametap::inline collect {
namespace {

constexpr std::int64_t frames_to_judge_by = 200, frames_between_limits = 20;

/// The middle of all the times that have the same nine leading bits.
Nanoseconds rounded_for_tally(Nanoseconds time) {
  const auto count = static_cast<std::uint64_t>(time.count());
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(count) >> 8, 1);
  return Nanoseconds(count / step * step + step / 2);
}

}  // namespace

FrameTally::Frame FrameTally::add(const StreamInfo& stream, const Present& present) {
  const Nanoseconds begin = stream.has_gaps ? present.start : count_ > 0 ? last_end_ : present.end;
  const Nanoseconds time = std::max(present.end - begin, Nanoseconds{});
  const Frame frame{stream.first_frame + count_, time, time > limit_};
  last_end_ = std::max(last_end_, present.end);
  if (count_++ == 0 && !stream.has_gaps) return frame;

  total_ += time, longest_ = std::max(longest_, time), slow_ += frame.is_slow ? 1 : 0;
  ++counts_[rounded_for_tally(time)];
  if (timed_ < frames_to_judge_by) latest_.emplace_back();
  latest_[static_cast<std::size_t>(timed_ % frames_to_judge_by)] = time;
  if (++timed_ % frames_between_limits == 0) {
    std::vector<Nanoseconds> times = latest_;
    std::ranges::sort(times);
    const auto quartile = [&](std::size_t which) { return times[which * (times.size() - 1) / 4]; };
    limit_ = slow_limit(quartile(1), quartile(2), quartile(3));
  }
  return frame;
}

Nanoseconds FrameTally::percentile(std::int64_t percent) const {
  std::int64_t below = 0;
  for (const auto& [time, count] : counts_) {
    if ((below += count) * 100 >= timed_ * percent) return std::min(time, longest_);
  }
  return longest_;
}

WholeRun FrameTally::whole_run() const {
  return {count_, slow_, total_ / std::max<std::int64_t>(timed_, 1), percentile(50), percentile(99), longest_};
}

}  // namespace frametap::inline collect
