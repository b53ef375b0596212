// Finds the duration of a given rank without holding the durations: each pass counts them into buckets and keeps the
// bucket in which the rank falls.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/spans.h"

namespace frametap::inline analysis {

struct RankSearch {
  NameId name;
  std::uint64_t rank;  ///< From 0, among the name's durations from `low` to `high`.
  Nanoseconds low;
  Nanoseconds high;
};

/// Makes passes until each search has low == high. All buckets together take about `budget` counters.
void narrow_to_one_value(std::vector<RankSearch>& searches, std::size_t name_count, std::size_t budget,
                         const std::function<BatchSource()>& pass);

}  // namespace frametap::inline analysis
