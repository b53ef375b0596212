#include "analysis/calls/durations.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "in_memory.h"

namespace frametap {
namespace {

using Lists = std::vector<std::vector<std::int64_t>>;

struct Folded {
  ById<NameId, DurationStats> stats;
  int further_passes = 0;
};

Folded fold(const Lists& lists, std::size_t budget = DurationFold::default_budget) {
  SpanBatch batch;
  for (std::uint32_t name = 0; name < lists.size(); ++name) {
    for (const std::int64_t duration : lists[name]) batch.add(NameId{name}, {}, Nanoseconds(duration));
  }
  DurationFold durations(lists.size(), budget);
  durations.add(batch);
  Folded folded;
  folded.stats = std::move(durations).finish([&] {
    ++folded.further_passes;
    return source_of({batch});
  });
  return folded;
}

void expect_same_as_sorting(const DurationStats& stats, std::vector<std::int64_t> list) {
  std::sort(list.begin(), list.end());
  EXPECT_EQ(stats.moments.count(), list.size());
  EXPECT_EQ(stats.moments.total().count(), std::accumulate(list.begin(), list.end(), std::int64_t{0}));
  EXPECT_EQ(stats.moments.min().count(), list.front());
  EXPECT_EQ(stats.moments.max().count(), list.back());
  EXPECT_EQ(2 * stats.median.numerator / stats.median.denominator, list[(list.size() - 1) / 2] + list[list.size() / 2]);
}

TEST(Durations, MatchSortingWhateverTheBudget) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 40; ++round) {
    Lists lists(5);
    for (std::vector<std::int64_t>& list : lists) {
      // Two groups of any size and scale, so that the middle ranks fall in either, or one in each.
      for (int group = 0; group < 2; ++group) {
        const std::uint64_t scale = std::uint64_t{1} << random() % 40;
        const std::size_t count = round % 2 == 0 ? 1 + random() % 5000 : 700;
        for (std::size_t i = 0; i < count; ++i) list.push_back(static_cast<std::int64_t>(random() % scale));
      }
      std::shuffle(list.begin(), list.end(), random);
    }
    for (const std::size_t budget : {0, 300, 5000, 1 << 20}) {
      const Folded folded = fold(lists, budget);
      for (const NameId name : folded.stats.ids()) expect_same_as_sorting(folded.stats[name], lists[index_of(name)]);
    }
  }
}

TEST(Durations, ManyShortCallsNeedOnePassAndLittleMemory) {
  std::vector<std::int64_t> list(1'000'000);
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = 2000 + static_cast<std::int64_t>(i % 1000);
  const Folded folded = fold({list}, 10'000);
  EXPECT_EQ(folded.further_passes, 0);
  expect_same_as_sorting(folded.stats[NameId{0}], list);
}

TEST(Durations, DeviationIsTheSamples) {
  EXPECT_NEAR(fold({{2, 4, 4, 4, 5, 5, 7, 9}}).stats[NameId{0}].moments.deviation(), 2.13809, 1e-5);
  EXPECT_EQ(fold({{12345}}).stats[NameId{0}].moments.deviation(), 0);
}

TEST(Durations, DeviationSurvivesALargeMean) {
  constexpr std::int64_t hour = 3'600'000'000'000;
  EXPECT_DOUBLE_EQ(fold({{hour - 1, hour, hour + 1}}).stats[NameId{0}].moments.deviation(), 1);
}

}  // namespace
}  // namespace frametap
