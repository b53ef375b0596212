// How long one device was busy with some batches. Those of several contexts or queues may overlap, and count once.
#pragma once

#include <algorithm>
#include <vector>

#include "base/time.h"

namespace frametap::inline model {

class BusyUnion {
 public:
  /// A batch may have been idle for a part of its time.
  void add(Nanoseconds start, Nanoseconds end, Nanoseconds busy) {
    Interval merged{start, end};
    const auto first = std::ranges::partition_point(intervals_, [&](const Interval& i) { return i.end < start; });
    auto last = first;
    for (; last != intervals_.end() && last->start <= end; ++last) {
      merged = {std::min(merged.start, last->start), std::max(merged.end, last->end)};
      covered_ -= last->end - last->start;
    }
    intervals_.insert(intervals_.erase(first, last), merged);
    covered_ += merged.end - merged.start;
    busy_ += busy;
  }

  [[nodiscard]] Nanoseconds time() const { return std::min(busy_, covered_); }

  void clear() {
    busy_ = covered_ = {};
    intervals_.clear();
  }

 private:
  struct Interval {
    Nanoseconds start;
    Nanoseconds end;
  };

  std::vector<Interval> intervals_;
  Nanoseconds busy_{};
  Nanoseconds covered_{};
};

}  // namespace frametap::inline model
