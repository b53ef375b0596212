// Statistics of values that are grouped by more than a name. It holds every value, at 8 bytes each.
#pragma once

#include <map>

#include "analysis/calls/durations.h"
#include "analysis/frames/frames.h"

namespace frametap::inline analysis {

/// The list must not be empty.
inline DurationStats stats_of(std::vector<Nanoseconds> values) {
  Distribution all(std::move(values));
  return {all.moments(), all.percentile(50)};
}

template <class Key>
using Groups = std::map<Key, std::vector<Nanoseconds>>;

}  // namespace frametap::inline analysis
