#include <gtest/gtest.h>

#include "recorder/gpu/batch_sum.h"
#include "recorder/gpu/clock.h"

namespace frametap::recorder {
namespace {

constexpr std::uint64_t ms = 1'000'000;

/// Three ticks a nanosecond, and a GPU that counts `rate` in one.
struct Machine {
  double rate;
  unsigned bits;

  static wire::Ticks ticks(std::uint64_t time) { return 3 * (1000 * ms + time); }
  [[nodiscard]] std::uint64_t gpu(std::uint64_t time) const {
    const std::uint64_t count = 0xFFFFFFFFF0000000 + static_cast<std::uint64_t>(static_cast<double>(time) * rate);
    return bits < 64 ? count % (std::uint64_t{1} << bits) : count;
  }
  bool calibrate(GpuClock& clock, std::uint64_t time, std::uint64_t width = 1000) const {
    return clock.calibrate(ticks(time), gpu(time + 500), ticks(time + width));
  }
};

double error_ns(const GpuClock& clock, const Machine& machine, std::uint64_t time) {
  return static_cast<double>(static_cast<std::int64_t>(
             clock.to_ticks(machine.gpu(time), Machine::ticks(time + 20 * ms)) - Machine::ticks(time))) /
         3;
}

TEST(GpuClock, FollowsAnyRateThroughEveryWrap) {
  for (const Machine machine : {Machine{1, 64}, Machine{1.3, 30}, Machine{0.0192, 36}, Machine{0.9999, 32}}) {
    GpuClock clock(machine.bits, 3);
    for (std::uint64_t time = 0; time < 10'000 * ms; time += 16 * ms) {
      if (clock.wants_calibration(Machine::ticks(time))) {
        EXPECT_TRUE(machine.calibrate(clock, time));
      }
      if (time < 100 * ms) continue;
      ASSERT_NEAR(error_ns(clock, machine, time - 30 * ms), 0, 5000) << machine.rate << " at " << time;
    }
  }
}

TEST(GpuClock, IgnoresAReadingDuringWhichTheThreadWasPreempted) {
  const Machine machine{1, 64};
  GpuClock clock(64, 3);
  machine.calibrate(clock, 0);
  machine.calibrate(clock, 100 * ms);
  EXPECT_TRUE(machine.calibrate(clock, 200 * ms, 8 * ms));
  EXPECT_NEAR(error_ns(clock, machine, 210 * ms), 0, 10);
}

TEST(GpuClock, TellsOfAJumpAndStartsAgain) {
  const Machine machine{1, 64};
  GpuClock clock(64, 3);
  machine.calibrate(clock, 0);
  machine.calibrate(clock, 100 * ms);
  EXPECT_FALSE(clock.calibrate(Machine::ticks(200 * ms), machine.gpu(205 * ms), Machine::ticks(200 * ms)));
  EXPECT_EQ(clock.to_ticks(machine.gpu(215 * ms), Machine::ticks(200 * ms)), Machine::ticks(210 * ms));
}

TEST(BatchSum, OnlyWhatRanAfterItsSubmissionOrItsLastTimestampIsCertain) {
  BatchSum sum(1000);
  sum.add(100, 400, 350);
  sum.add(600, 1200, 900);
  sum.add(1300, 1500, 950);
  const wire::GpuBatch batch = sum.result(0);
  EXPECT_EQ(std::tuple(batch.start, batch.end, batch.busy, batch.certain), std::tuple(100, 1500, 1100, 50 + 200 + 200));
}

TEST(BatchSum, OnTilesTheWorkBeginsAtTheSubmissionOrAfterTheBatchBefore) {
  for (const auto& [previous_end, busy] : {std::pair<wire::Ticks, wire::Ticks>{500, 4000}, {2000, 3000}}) {
    BatchSum sum(1000);
    sum.add(4900, 5000, 900);
    sum.correct_for_tiles(previous_end);
    EXPECT_EQ(sum.result(0).busy, busy);
  }
}

}  // namespace
}  // namespace frametap::recorder
