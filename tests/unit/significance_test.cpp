#include "compare/significance.h"

#include <gtest/gtest.h>

#include <cmath>

namespace frametap {
namespace {

/// Their logarithms are these.
std::vector<Sample> with_logarithms(std::initializer_list<double> logarithms) {
  std::vector<Sample> runs;
  for (const double each : logarithms) runs.push_back({std::exp(each)});
  return runs;
}

Change change_between(const std::vector<Sample>& ref, const std::vector<Sample>& now, bool are_paired) {
  return estimate_change(ref, now, {are_paired ? Design::Order::in_pairs : Design::Order::in_turns}).value_or(Change{});
}

// Student's data on two sleeping drugs, with the results that R's t.test prints for them.
const std::vector<Sample> first_drug = with_logarithms({0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0});
const std::vector<Sample> second_drug = with_logarithms({1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4});

TEST(Significance, WelchsTestGivesThePublishedResult) {
  const Change change = change_between(first_drug, second_drug, false);
  EXPECT_NEAR(change.freedom, 17.776, 1e-3);
  EXPECT_NEAR(change.p_value(), 0.07939, 1e-5);
  EXPECT_NEAR(change.estimate + change.margin(0.025), 3.3654832, 1e-6);
}

TEST(Significance, ThePairedTestGivesThePublishedResult) {
  const Change change = change_between(first_drug, second_drug, true);
  EXPECT_EQ(change.freedom, 9);
  EXPECT_NEAR(change.p_value(), 0.002833, 1e-6);
  EXPECT_NEAR(change.estimate - change.margin(0.025), 0.7001142, 1e-6);
}

TEST(Significance, SingleRunsHaveThreePercentOfNoiseEach) {
  const Change change = change_between({{100, {{0, 9}}}}, {{110, {{0, 9}}}}, false);
  EXPECT_TRUE(change.is_indicative);
  // Student's t for 20 degrees of freedom.
  EXPECT_NEAR(change.margin(0.025), 2.086 * 0.03 * std::sqrt(2), 2e-4);
}

TEST(Significance, EachVerdictHasItsRange) {
  const auto outcome = [](double percent, double error, bool is_rate = false) {
    return judge_change(Change{std::log1p(percent / 100), error, 1000}, 0.05, is_rate).outcome;
  };
  EXPECT_EQ(outcome(2, 0.005), Outcome::slower);
  EXPECT_EQ(outcome(-2, 0.005), Outcome::faster);
  EXPECT_EQ(outcome(2, 0.005, true), Outcome::faster);
  EXPECT_EQ(outcome(0.9, 0.0001), Outcome::same);
  EXPECT_EQ(outcome(2, 0.012), Outcome::same);
  EXPECT_EQ(outcome(2, 0.02), Outcome::inconclusive);
}

TEST(Significance, BenjaminiAndHochbergsOwnExampleRejectsFour) {
  EXPECT_EQ(shared_p_value({0.0001, 0.0004, 0.0019, 0.0095, 0.0201, 0.0278, 0.0298, 0.0344, 0.0459, 0.3240, 0.4262,
                            0.5719, 0.6528, 0.7590, 1}),
            0.0095);
}

}  // namespace
}  // namespace frametap
