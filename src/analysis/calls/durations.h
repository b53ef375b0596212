// Statistics of each name's durations, with exact medians, in bounded memory.
//
// A name counts how often each short duration occurs, in a table that grows with use, and lists its longer ones. If the
// lists outgrow the budget, a name keeps only their moments, and a median among them is found by further passes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/calls/moments.h"
#include "model/spans.h"

namespace frametap::inline analysis {

struct DurationStats {
  Moments moments;
  Fraction median{0, 1};
};

class DurationFold {
 public:
  static constexpr std::size_t default_budget = 3 << 20;

  /// `budget` is the number of 8-byte cells that all tables and lists may take together.
  explicit DurationFold(std::size_t name_count, std::size_t budget = default_budget);

  void add(const SpanBatch& batch);

  /// `again` gives the same spans once more each time it is called.
  ById<NameId, DurationStats> finish(const std::function<BatchSource()>& again) &&;

 private:
  struct Durations {
    std::vector<std::uint64_t> occurrences;  ///< By duration, in nanoseconds.
    std::vector<Nanoseconds> listed;         ///< The longer ones, unless `unlisted` has any.
    Moments unlisted;
  };

  void add_long(Durations& durations, Nanoseconds duration);
  void make_room(Durations& durations);
  bool spend(std::size_t cells);

  ById<NameId, Durations> names_;
  std::size_t budget_;
  std::size_t spent_ = 0;
};

}  // namespace frametap::inline analysis
