// Whether a change is real. The run is the sample: frames within one share too much to count as many.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace frametap::inline compare {

/// One run's value of a metric, or of a zone's time.
struct Sample {
  /// From the spread within the run. It is used only where a side has no other run.
  struct StandardError {
    double error;  ///< The standard error, as a part of the value.
    double freedom;
  };

  double value = 0;
  std::optional<StandardError> standard_error;
};

/// From the means of stretches of one run. Nothing for fewer than two.
std::optional<Sample::StandardError> error_from_batches(std::span<const double> means, double value);
/// From a count and a deviation alone. A tenth of the values are taken to be independent.
std::optional<Sample::StandardError> error_from_deviation(double mean, std::optional<double> deviation, double count);

/// The geometric mean, or the plain one if a value is 0.
double typical_value(std::span<const Sample> runs);

/// How the runs of two sides were made.
struct Design {
  enum class Order {
    apart,     ///< One side after the other, or in an order that is not known.
    in_turns,  ///< They share the same minutes.
    in_pairs,
  };

  Order order = Order::in_turns;
  /// By how much waits for a CPU lengthened the new side's time more than the reference's, as a logarithm.
  double contention = 0;
};

/// The logarithm of the new value over the reference's.
struct Change {
  double estimate = 0;
  std::optional<double> error;  ///< Nothing if the noise cannot be known.
  double freedom = 1;
  bool is_indicative = false;  ///< A side has one run, so the noise between its runs is assumed.
  std::size_t runs = 1;        ///< Of the side that has fewer.
  double drift = 0;            ///< The part of `error` that is for a change in the machine. More runs do not shrink it.
  double excess = 0;  ///< Other programs may have added up to this much to the estimate, which may be either way.

  /// The same, as a change of a time if this is one of a rate.
  [[nodiscard]] Change inverted() const;
  /// The estimate, less what other programs may explain of it.
  [[nodiscard]] double own_estimate() const {
    return estimate - std::clamp(excess, std::min(0.0, estimate), std::max(0.0, estimate));
  }
  /// The truth lies beyond each of these with this chance.
  [[nodiscard]] double lowest(double chance) const { return estimate - margin(chance) - std::max(0.0, excess); }
  [[nodiscard]] double highest(double chance) const { return estimate + margin(chance) - std::min(0.0, excess); }

  /// The part of those bounds that is for noise. Infinite with no error.
  [[nodiscard]] double margin(double chance) const;
  /// Whether it is probably real, or else cannot be judged at all, as with a zone that ran once.
  [[nodiscard]] bool is_likely() const { return !error || std::abs(own_estimate()) > margin(0.1); }
  /// The chance of a change this large, either way, if there is none.
  [[nodiscard]] double p_value() const;
};

/// Paired runs get a paired t-test, and others Welch's. Nothing if a side has no runs, or only zeros.
std::optional<Change> estimate_change(std::span<const Sample> ref, std::span<const Sample> now, Design design);

/// A change that is given as a logarithm. An infinite one is only very large.
double as_percent(double logarithm);

enum class Outcome { slower, faster, same, inconclusive };
std::string_view name_of(Outcome outcome);

struct Judgement {
  std::optional<Change> change;
  Outcome outcome = Outcome::inconclusive;

  [[nodiscard]] bool is_real() const { return outcome == Outcome::slower || outcome == Outcome::faster; }
  /// In percent.
  [[nodiscard]] std::optional<double> percent() const;
  [[nodiscard]] std::optional<std::pair<double, double>> interval() const;
};

/// `threshold` is the change that matters, as a part of 1. `may_be_real` is false for one of many that may be chance.
Judgement judge_change(const std::optional<Change>& change, double threshold, bool is_rate, bool may_be_real = true);

/// Where the value is the same in all runs of a side, or all through its only run, any difference is real. So is one
/// between none and some. Nothing in other cases.
std::optional<Judgement> judge_exactly(std::span<const Sample> ref, std::span<const Sample> now);

/// The Benjamini-Hochberg procedure at 5%: the p-value at or below which changes that are tested together are real.
double shared_p_value(std::vector<double> p_values);

/// About how many runs a side, made in turns, would settle an inconclusive change, if its estimate holds.
std::size_t runs_to_settle(const Change& change, double threshold);

}  // namespace frametap::inline compare
