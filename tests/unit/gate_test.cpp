#include "compare/gate.h"

#include <gtest/gtest.h>

#include "scene.h"

namespace frametap {
namespace {

struct Build {
  Nanoseconds cpu = 10ms;
  Nanoseconds gpu = 2ms;
  int step_per_mille = 1;  ///< Each run is slower than the one before by this much.
  ExitStatus exit{ExitStatus::Kind::exited};
  int frames = 30;
};

Side five_runs_of(const Build& build) {
  Side side;
  for (int run = 0; run < 5; ++run) {
    const int speed = 1000 + (run - 2) * build.step_per_mille;
    Scene scene;
    scene.capture.held.run.exit = build.exit;
    scene.repeat(build.frames, [&](int) {
      scene.submit(build.gpu * speed / 1000), scene.work(build.cpu * speed / 1000), scene.swap();
    });
    side.runs.push_back(digest_of(scene.analysis().reader, {}));
  }
  return side;
}

/// With a threshold of 5%.
Gate::Answer gate_on(const Build& now, const Build& reference = {}, const std::vector<std::string>& metrics = {}) {
  const std::vector sides = {five_runs_of(reference), five_runs_of(now)};
  return ask_gate(Comparison(sides, 0.05), metrics).answer;
}

TEST(Gate, PassesTheSameBuild) { EXPECT_EQ(gate_on({}), Gate::Answer::passed); }
TEST(Gate, PassesAFasterBuild) { EXPECT_EQ(gate_on({.cpu = 7ms}), Gate::Answer::passed); }
TEST(Gate, PassesASlowdownBelowTheThreshold) { EXPECT_EQ(gate_on({.cpu = 10200us}), Gate::Answer::passed); }
TEST(Gate, FailsASlowdownAboveTheThreshold) { EXPECT_EQ(gate_on({.cpu = 11ms}), Gate::Answer::failed); }
TEST(Gate, FailsMoreGpuTimeThatTheFrameTimeHides) { EXPECT_EQ(gate_on({.gpu = 4ms}), Gate::Answer::failed); }
TEST(Gate, JudgesOnlyTheMetricsThatAreNamed) { EXPECT_EQ(gate_on({.gpu = 4ms}, {}, {"frame"}), Gate::Answer::passed); }
TEST(Gate, TakesFewerFramesASecondAsSlower) { EXPECT_EQ(gate_on({.cpu = 12ms}, {}, {"FPS"}), Gate::Answer::failed); }

TEST(Gate, IsUndecidedWhereRunsVaryByMoreThanTheThreshold) {
  EXPECT_EQ(gate_on({.step_per_mille = 100}, {.step_per_mille = 100}), Gate::Answer::undecided);
}

TEST(Gate, DoesNotPassAnAppThatCrashed) {
  EXPECT_EQ(gate_on({.exit = {ExitStatus::Kind::signalled, 11}}), Gate::Answer::not_measured);
}

TEST(Gate, PassesAnAppThatCrashedAfterItsMeasurement) {
  EXPECT_EQ(gate_on({.exit = {ExitStatus::Kind::signalled, 11, true}}), Gate::Answer::passed);
}

// Load that triples a frame's work makes a wait of 12% of the frame look like one of 4%.
TEST(Gate, DoesNotPassALongerWaitThatLoadMayHaveDiluted) {
  std::vector sides = {five_runs_of({}), five_runs_of({.cpu = 10400us})};
  sides[0].pairing = sides[1].pairing = "pairs";
  EXPECT_EQ(ask_gate(Comparison(sides, 0.05), {"frame"}).answer, Gate::Answer::passed);
  for (Side& side : sides) {
    for (Digest& run : side.runs) run.contention = 2.0 / 3;
  }
  EXPECT_EQ(ask_gate(Comparison(sides, 0.05), {"frame"}).answer, Gate::Answer::undecided);
}

TEST(Gate, SpendsFivePercentOnAllItsLooksHoweverManyThereAre) {
  for (const std::size_t last : {2, 5, 6, 20, 1000}) {
    Looks looks(fewest_gated_runs);
    double spent = 0;
    for (std::size_t runs = 1; runs <= last; ++runs) spent += looks.take(runs, runs == last).value_or(0);
    EXPECT_NEAR(spent, 0.05, 1e-12) << last;
  }
}

TEST(Gate, DoesNotPassRunsWithNoFrameTime) { EXPECT_EQ(gate_on({.frames = 1}), Gate::Answer::not_measured); }

}  // namespace
}  // namespace frametap
