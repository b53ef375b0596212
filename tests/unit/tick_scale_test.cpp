#include "collect/transport/tick_scale.h"

#include <gtest/gtest.h>

namespace frametap {
namespace {

using namespace std::chrono_literals;

constexpr wire::Ticks first_tick = 1'000'000'000'000;

/// A counter of 2.5 GHz, as it reads `time` after the origin.
ClockSample sample_at(Nanoseconds time) {
  return {first_tick + static_cast<wire::Ticks>(time.count()) * 5 / 2, 77s + time};
}

void follow(TickScale& scale, Nanoseconds from, Nanoseconds to, Nanoseconds step, Nanoseconds monotonic_ahead = {}) {
  for (Nanoseconds time = from; time <= to; time += step) {
    ClockSample sample = sample_at(time);
    sample.monotonic += monotonic_ahead;
    if (scale.wants_sample(sample.ticks)) scale.add_sample(sample);
  }
}

double error_ns(const TickScale& scale, Nanoseconds time) {
  return static_cast<double>((scale.to_time(sample_at(time).ticks) - time).count());
}

TEST(TickScale, CorrectsARoughFirstRate) {
  TickScale scale(sample_at({}), 0.4 * 1.0005);
  follow(scale, 1ms, 30s, 1ms);
  EXPECT_NEAR(error_ns(scale, 1ms), 0, 600);
  EXPECT_NEAR(error_ns(scale, 30s), 0, 5);
}

TEST(TickScale, KeepsTheTimeOfATickAndNeverRunsBackwards) {
  TickScale scale(sample_at({}), 0.4 * 0.999);
  std::vector<std::pair<wire::Ticks, Nanoseconds>> converted;
  for (Nanoseconds time = 1ms; time < 5s; time += 1ms) {
    const wire::Ticks ticks = sample_at(time).ticks;
    converted.emplace_back(ticks - 1, scale.to_time(ticks - 1));
    follow(scale, time, time, 1ms);
    ASSERT_GE(scale.to_time(ticks), converted.back().second);
  }
  for (const auto& [ticks, time] : converted) ASSERT_EQ(scale.to_time(ticks), time);
}

TEST(TickScale, StillPlacesTheStartOfACallThatTookADay) {
  TickScale scale(sample_at({}), 0.4);
  follow(scale, 1s, 24h, 1s);
  EXPECT_NEAR(error_ns(scale, 10min), 0, 10'000);
  EXPECT_NEAR(error_ns(scale, 24h), 0, 5);
}

TEST(TickScale, KeepsDurationsRightWhenTheClocksPart) {
  TickScale scale(sample_at({}), 0.4);
  follow(scale, 1ms, 5s, 1ms);
  follow(scale, 5s, 10s, 1ms, -1h);
  EXPECT_NEAR(error_ns(scale, 9s) - error_ns(scale, 6s), 0, 3e9 * 2e-4);
}

TEST(TickScale, LeavesOutTheTimeForWhichItStoodStill) {
  using std::chrono::nanoseconds;
  TickScale scale({1000, nanoseconds(5000)}, 2);
  scale.stand_still({1100, nanoseconds(5200)});
  scale.go_on({1600, nanoseconds(6200)});
  for (const auto& [ticks, time] : {std::pair{1050, 100}, {1100, 200}, {1400, 200}, {1600, 200}, {1700, 400}}) {
    EXPECT_EQ(scale.to_time(ticks).count(), time);
    EXPECT_EQ(scale.from_monotonic(nanoseconds(5000 + 2 * (ticks - 1000))).count(), time);
  }
}

}  // namespace
}  // namespace frametap
