// How often the verdicts are right, on simulated runs: correlated frames, and 3% of noise from run to run.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "compare/gate.h"
#include "model/held_capture.h"

namespace frametap {
namespace {

/// With so many, a rate near 5% is known to within 0.3 points.
constexpr int many_tries = 5000;
constexpr int some_tries = 1000;

class Machine {
 public:
  /// `drift` is how much slower each run makes the next.
  explicit Machine(double drift = 0) : drift_(drift) {}

  Digest run(double slowdown, int zones = 0) {
    HeldCapture capture("simulated", {"a model"});
    const StreamId stream = capture.add_stream("frames", "app", 1);
    const double level = slowdown * std::exp(0.03 * normal() + (drifted_ += drift_));
    double noise = normal();
    for (int frame = 0; frame < 100; ++frame) {
      noise = 0.8 * noise + 0.6 * normal();
      capture.add_frame(stream, Nanoseconds(std::llround(1e7 * level * std::exp(0.03 * noise))));
    }
    Digest digest = digest_of(capture, {});
    digest.started = std::to_string(++clock_);
    digest.kinds = {ZoneKind::zone};
    for (int zone = 0; zone < zones; ++zone) {
      const double time = 1e6 * slowdown * std::exp(0.03 * normal());
      digest.zones.push_back({.name = std::to_string(zone), .calls = 100, .time = {time, time}});
    }
    return digest;
  }

  /// As `bench --against` makes them.
  void add_pairs(std::vector<Side>& sides, std::size_t count, double slowdown, int zones = 0) {
    while (sides[0].runs.size() < count) {
      const std::size_t first = random_() % 2;
      for (const std::size_t side : {first, 1 - first})
        sides[side].runs.push_back(run(side == 1 ? slowdown : 1, zones));
    }
  }

  void change_by(double deviation) { drifted_ = deviation * normal(); }
  void restart() { drifted_ = 0; }

 private:
  /// The standard library's differs from one implementation to the next.
  double normal() {
    const auto uniform = [this] { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  std::mt19937_64 random_{1};
  double drift_;
  double drifted_ = 0;
  std::int64_t clock_ = 1'000'000'000;
};

std::vector<Side> empty_sides(bool are_paired) {
  const std::string pairing = are_paired ? "pairs" : "";
  return {{"ref", {}, pairing}, {"new", {}, pairing}};
}

/// In percent.
template <class Try>
double rate_of(const char* name, int tries, Try one_try) {
  int count = 0;
  for (int i = 0; i < tries; ++i) count += one_try() ? 1 : 0;
  const double rate = 100.0 * count / tries;
  std::printf("%s: %.1f%% of %d\n", name, rate, tries);
  return rate;
}

Outcome outcome_of(Machine& machine, std::size_t runs, double slowdown, bool are_paired) {
  std::vector<Side> sides = empty_sides(are_paired);
  machine.restart();
  machine.add_pairs(sides, runs, slowdown);
  return Comparison(sides, 0.05).contrasts.front().outcome;
}

bool is_alarm(Outcome outcome) { return outcome == Outcome::slower || outcome == Outcome::faster; }

/// As `bench` does, with at most 20 pairs.
Gate look_until_decided(const std::function<Gate(std::size_t, double)>& look) {
  Looks looks(fewest_gated_runs);
  for (std::size_t runs = 1;; ++runs) {
    const std::optional<double> error_rate = looks.take(runs, runs == 20);
    if (!error_rate) continue;
    if (Gate gate = look(runs, *error_rate); gate.answer != Gate::Answer::undecided || runs == 20) return gate;
  }
}

Gate::Answer gate_on(Machine& machine, double slowdown) {
  std::vector<Side> sides = empty_sides(true);
  return look_until_decided([&](std::size_t runs, double error_rate) {
           machine.add_pairs(sides, runs, slowdown);
           return ask_gate(Comparison(sides, 0.05), {}, error_rate);
         })
      .answer;
}

TEST(Calibration, UnchangedCodeRaisesAtMostFivePercentFalseAlarms) {
  Machine machine;
  EXPECT_LE(
      rate_of("False alarms, 5 runs a side", many_tries, [&] { return is_alarm(outcome_of(machine, 5, 1, false)); }),
      5);
  EXPECT_LE(rate_of("False alarms, 5 pairs", many_tries, [&] { return is_alarm(outcome_of(machine, 5, 1, true)); }), 5);
  EXPECT_LE(
      rate_of("False alarms, 1 run a side", many_tries, [&] { return is_alarm(outcome_of(machine, 1, 1, false)); }), 5);
}

TEST(Calibration, PairsInRandomOrderWithstandDrift) {
  Machine machine(0.01);
  // The test's size is 5% exactly, so this allows for three standard errors of the count.
  EXPECT_LE(rate_of("False alarms, 5 pairs, with drift", many_tries,
                    [&] { return is_alarm(outcome_of(machine, 5, 1, true)); }),
            5.9);
}

TEST(Calibration, IterationsWithstandAMachineThatChangesBetweenThem) {
  Machine machine;
  const auto raises_alarm = [&] {
    std::vector<Side> sides = empty_sides(false);
    for (Side& side : sides) {
      machine.change_by(0.03);
      while (side.runs.size() < 5) side.runs.push_back(machine.run(1));
    }
    return is_alarm(Comparison(sides, 0.05).contrasts.front().outcome);
  };
  // Here too the test's size is 5%.
  EXPECT_LE(rate_of("False alarms, 5 runs and then 5 more", many_tries, raises_alarm), 5.9);
}

TEST(Calibration, ATenPercentSlowdownIsFoundWithFiveRunsASide) {
  Machine machine;
  EXPECT_GE(rate_of("10% slowdown found, 5 runs a side", many_tries,
                    [&] { return outcome_of(machine, 5, 1.1, false) == Outcome::slower; }),
            95);
  // A paired test has half the degrees of freedom, and with no drift it gains nothing for them. Its power here is 94%.
  EXPECT_GE(rate_of("10% slowdown found, 5 pairs", many_tries,
                    [&] { return outcome_of(machine, 5, 1.1, true) == Outcome::slower; }),
            90);
}

TEST(Calibration, TheGatePassesUnchangedCodeAndFailsASlowdown) {
  Machine machine;
  EXPECT_GE(
      rate_of("Gate passes unchanged code", some_tries, [&] { return gate_on(machine, 1) == Gate::Answer::passed; }),
      95);
  EXPECT_GE(
      rate_of("Gate fails a 10% slowdown", some_tries, [&] { return gate_on(machine, 1.1) == Gate::Answer::failed; }),
      95);
}

TEST(Calibration, AGateOnSeveralNoisyFiguresSeldomFailsUnchangedCode) {
  Machine machine;
  const auto fails = [&] {
    std::vector<Side> sides = empty_sides(true);
    // Far below the noise, as the usual one is on a shared machine.
    const auto look = [&](std::size_t runs, double error_rate) {
      machine.add_pairs(sides, runs, 1, 4);
      return ask_gate(Comparison(sides, 0.001), {"0,1,2,3"}, error_rate);
    };
    return look_until_decided(look).answer == Gate::Answer::failed;
  };
  // The looks spend all of the 5%, so this allows for three standard errors of the count.
  EXPECT_LE(rate_of("Gate on 4 figures fails unchanged code", 2 * some_tries, fails), 6.5);
}

TEST(Calibration, HundredsOfUnchangedZonesSeldomRaiseAnAlarm) {
  Machine machine;
  const auto flags_any = [&] {
    std::vector<Side> sides = empty_sides(false);
    machine.add_pairs(sides, 5, 1, 300);
    const Comparison comparison(sides, 0.05);
    return !comparison.real_changes(comparison.contrasts.front()).empty();
  };
  EXPECT_LE(rate_of("Any of 300 unchanged zones flagged", some_tries, flags_any), 5);
}

}  // namespace
}  // namespace frametap
