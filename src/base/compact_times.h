// A list of durations at 4 bytes each, for the millions of frames of a long run. The few that do not fit are kept
// aside.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/time.h"

namespace frametap::inline base {

class CompactTimes {
 public:
  /// What any negative time reads as. It is so low that nothing added to it makes it a time.
  static constexpr Nanoseconds not_measured = Nanoseconds::min();

  [[nodiscard]] std::size_t size() const { return times_.size(); }
  [[nodiscard]] bool empty() const { return times_.empty(); }
  void reserve(std::size_t count) { times_.reserve(count); }
  /// New times are 0.
  void resize(std::size_t count) { times_.resize(count); }
  void prepend(std::size_t count) {
    if (count == 0) return;
    times_.insert(times_.begin(), count, 0);
    for (const auto& [index, time] : std::exchange(long_times_, {})) long_times_[index + count] = time;
  }

  Nanoseconds operator[](std::size_t index) const {
    const std::uint32_t time = times_[index];
    return time < is_long ? Nanoseconds(time) : time == is_long ? long_times_.at(index) : not_measured;
  }
  void set(std::size_t index, Nanoseconds time) {
    times_[index] =
        time.count() < 0 ? is_negative : static_cast<std::uint32_t>(std::min<std::int64_t>(time.count(), is_long));
    if (times_[index] == is_long) long_times_[index] = time;
  }
  void add(std::size_t index, Nanoseconds time) { set(index, (*this)[index] + time); }
  void push_back(Nanoseconds time) {
    times_.emplace_back();
    set(size() - 1, time);
  }

 private:
  static constexpr std::uint32_t is_long = UINT32_MAX - 1, is_negative = UINT32_MAX;

  std::vector<std::uint32_t> times_;
  std::unordered_map<std::size_t, Nanoseconds> long_times_;
};

}  // namespace frametap::inline base
