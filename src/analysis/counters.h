// Adds up counters and categories of memory over the selection.
#pragma once

#include <functional>
#include <optional>

#include "analysis/selection.h"

namespace frametap::inline analysis {

/// Shows `visit` the selected samples. One of memory holds the sum over the selected processes, and what each category
/// held when the selection began comes as a sample at that time.
void for_each_sample(const CaptureReader& reader, const Selection& selection,
                     const std::function<void(const CounterSample&)>& visit);

struct CounterSum {
  std::uint64_t count = 0;
  long double total = 0;
  double min = 0;
  double max = 0;
  CounterSample last;
};

ById<NameId, CounterSum> sum_counters(const CaptureReader& reader, const Selection& selection);

}  // namespace frametap::inline analysis
