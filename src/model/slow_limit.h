// The time above which a frame is slow. The reports and the flight recorder go by the same rule.
#pragma once

#include <algorithm>

#include "base/time.h"

namespace frametap::inline model {

/// From the quartiles of a stream's frame times.
inline Nanoseconds slow_limit(Nanoseconds lower, Nanoseconds median, Nanoseconds upper) {
  // Less than this is within what any busy machine does to a frame.
  constexpr std::chrono::milliseconds least_excess(4);
  // However common they are, frames of well over twice the median are not part of an even pace.
  const Nanoseconds outside_spread = std::min(upper + 3 * (upper - lower), median * 11 / 5);
  return std::max({median * 7 / 5, median + least_excess, outside_spread});
}

}  // namespace frametap::inline model
