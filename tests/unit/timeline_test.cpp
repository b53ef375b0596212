#include "model/timeline.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "in_memory.h"

namespace frametap {
namespace {

bool keep_all(ThreadId /*thread*/, NameId /*name*/, Nanoseconds /*start*/) { return true; }

TEST(Timeline, GivesEverySpanInOrderOfStart) {
  EXPECT_TRUE(rc::check([](std::vector<std::vector<std::uint8_t>> lists) {
    std::erase_if(lists, [](const auto& list) { return list.empty(); });
    std::sort(lists.begin(), lists.end(), [](const auto& a, const auto& b) {
      return *std::min_element(a.begin(), a.end()) < *std::min_element(b.begin(), b.end());
    });
    std::vector<SpanBatch> batches;
    std::vector<std::int64_t> expected;
    for (const auto& list : lists) {
      batches.emplace_back();
      for (const std::uint8_t start : list) batches.back().add({}, Nanoseconds(expected.emplace_back(start)), {});
    }
    std::sort(expected.begin(), expected.end());

    Timeline timeline(source_of(batches), keep_all);
    std::vector<std::int64_t> starts;
    while (const std::optional<Span> span = timeline.next()) starts.push_back(span->start.count());
    RC_ASSERT(starts == expected);
  }));
}

TEST(Timeline, ReadsNoFurtherAheadThanItMust) {
  int batches_read = 0;
  const auto endless = [&](SpanBatch& batch) {
    batch.resize(0);
    batch.add({}, Nanoseconds(++batches_read), {});
    return true;
  };
  Timeline timeline(endless, keep_all);
  for (int i = 1; i <= 100; ++i) EXPECT_EQ(timeline.next()->start.count(), i);
  EXPECT_EQ(batches_read, 101);
}

}  // namespace
}  // namespace frametap
