#include "compare/significance.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

namespace frametap::inline compare {
namespace {

namespace policies = boost::math::policies;
using StudentsT = boost::math::students_t_distribution<double, policies::policy<policies::promote_double<false>>>;

constexpr double assumed_run_noise = 0.03;
/// That figure is a guess, so it counts as much as one that about ten runs have shown.
constexpr double assumed_freedom = 10;
/// Between two sets of runs, a machine changes at least by this much, and by as much as it does from run to run.
constexpr double least_drift = 0.01;
/// A neighbour that takes the CPUs also takes their caches and their clock speed, which no wait for a CPU shows.
constexpr double cost_of_contention = 1.5;
constexpr double smallest_change = 0.01;
/// With so many runs on one side, their spread says more about the other's single run than an assumption does.
constexpr std::size_t runs_that_show_noise = 5;
/// Beyond this the t distribution hardly changes, and is slower to work out.
constexpr double most_freedom = 1000;

/// The sample's (n - 1), of two values or more.
double variance_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1);
}

bool has_zero(std::span<const Sample> runs) {
  return std::ranges::any_of(runs, [](const Sample& run) { return run.value <= 0; });
}

/// The logarithms less a constant. With a 0 among the values, their first-order stand-in.
std::vector<double> logarithms_of(std::span<const Sample> runs) {
  const bool is_linear = has_zero(runs);
  const double typical = typical_value(runs);
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Sample& run : runs) values.push_back(is_linear ? run.value / typical : std::log(run.value / typical));
  return values;
}

/// Adds up independent variances, with Satterthwaite's degrees of freedom.
struct VarianceSum {
  double variance = 0;
  double weight = 0;

  void add(double part, double freedom) { variance += part, weight += part * part / freedom; }
  void give_to(Change& change) const {
    change.error = std::sqrt(variance);
    change.freedom = weight > 0 ? std::clamp(variance * variance / weight, 1.0, most_freedom) : most_freedom;
  }
};

double count_of(std::span<const Sample> runs) { return static_cast<double>(runs.size()); }

/// False if the noise of a single run cannot be known.
bool add_side(std::span<const Sample> runs, VarianceSum& sum) {
  if (runs.size() > 1) {
    sum.add(variance_of(logarithms_of(runs)) / count_of(runs), count_of(runs) - 1);
    return true;
  }
  const std::optional<Sample::StandardError>& standard_error = runs.front().standard_error;
  if (!standard_error) return false;
  sum.add(standard_error->error * standard_error->error, standard_error->freedom);
  sum.add(assumed_run_noise * assumed_run_noise, assumed_freedom);
  return true;
}

/// Returns the variance that it adds. That of a single run has been allowed for.
double add_drift(std::span<const Sample> runs, VarianceSum& sum) {
  if (runs.size() == 1) return 0;
  const double of_runs = variance_of(logarithms_of(runs)), variance = std::max(least_drift * least_drift, of_runs);
  // The runs' variance is in the sum twice, and is no better known for that. Together the two have its own freedom.
  const double count = count_of(runs);
  sum.add(variance, variance > of_runs ? assumed_freedom : (count - 1) / (1 + 2 / count));
  return variance;
}

}  // namespace

std::optional<Sample::StandardError> error_from_batches(std::span<const double> means, double value) {
  if (means.size() < 2 || value <= 0) return std::nullopt;
  const auto count = static_cast<double>(means.size());
  return Sample::StandardError{std::sqrt(variance_of(means) / count) / value, count - 1};
}

std::optional<Sample::StandardError> error_from_deviation(double mean, std::optional<double> deviation, double count) {
  if (!deviation || count < 2 || mean <= 0) return std::nullopt;
  const double independent = std::max(1.0, count / 10);
  return Sample::StandardError{std::min(*deviation / mean, 1e6) / std::sqrt(independent),
                               std::max(1.0, independent - 1)};
}

double typical_value(std::span<const Sample> runs) {
  if (runs.size() == 1) return runs.front().value;
  const bool is_linear = has_zero(runs);
  double sum = 0;
  for (const Sample& run : runs) sum += is_linear ? run.value : std::log(run.value);
  return is_linear ? sum / count_of(runs) : std::exp(sum / count_of(runs));
}

double Change::margin(double chance) const {
  if (!error) return std::numeric_limits<double>::infinity();
  // Thousands of zones have a few degrees of freedom between them.
  thread_local std::map<std::pair<double, double>, double> quantiles;
  if (quantiles.size() > 20'000) quantiles.clear();
  const auto [entry, is_new] = quantiles.try_emplace({freedom, chance});
  if (is_new) entry->second = -quantile(StudentsT(freedom), chance);
  return *error * entry->second;
}

Change Change::inverted() const {
  Change other = *this;
  other.estimate = -estimate;
  other.excess = -excess;
  return other;
}

double Change::p_value() const {
  if (!error || std::abs(own_estimate()) < 1e-12) return 1;
  return *error > 1e-12 ? 2 * cdf(StudentsT(freedom), -std::abs(own_estimate()) / *error) : 0;
}

std::optional<Change> estimate_change(std::span<const Sample> ref, std::span<const Sample> now, Design design) {
  if (ref.empty() || now.empty()) return std::nullopt;
  const double before = typical_value(ref), after = typical_value(now);
  if (before <= 0 || after <= 0) return std::nullopt;
  Change change{.estimate = std::log(after) - std::log(before), .runs = std::min(ref.size(), now.size())};
  change.is_indicative = change.runs == 1;
  const std::span<const Sample> longer = ref.size() > now.size() ? ref : now;
  VarianceSum sum;
  if (design.order == Design::Order::in_pairs && ref.size() == now.size() && change.runs > 1) {
    std::vector<double> differences = logarithms_of(now);
    std::ranges::transform(differences, logarithms_of(ref), differences.begin(), std::minus());
    sum.add(variance_of(differences) / count_of(now), count_of(now) - 1);
  } else if (change.is_indicative && longer.size() >= runs_that_show_noise) {
    // The single run is one more of the same kind, unless it is noisier in itself.
    const double own = (ref.size() == 1 ? ref : now).front().standard_error.value_or(Sample::StandardError{}).error;
    const double between = variance_of(logarithms_of(longer));
    sum.add(std::max(between, own * own) + between / count_of(longer), count_of(longer) - 1);
  } else if (!add_side(ref, sum) || !add_side(now, sum)) {
    return change;
  }
  if (design.order == Design::Order::apart) {
    const double of_ref = add_drift(ref, sum);
    change.drift = std::sqrt(of_ref + add_drift(now, sum));
    change.excess = cost_of_contention * design.contention;
  }
  sum.give_to(change);
  return change;
}

double as_percent(double logarithm) { return 100 * std::expm1(std::min(logarithm, 30.0)); }

std::string_view name_of(Outcome outcome) {
  constexpr std::string_view names[] = {"slower", "faster", "same", "inconclusive"};
  return names[static_cast<std::size_t>(outcome)];
}

std::optional<double> Judgement::percent() const {
  return change ? std::optional(as_percent(change->estimate)) : std::nullopt;
}

std::optional<std::pair<double, double>> Judgement::interval() const {
  if (!change || !change->error) return std::nullopt;
  return std::pair(as_percent(change->lowest(0.025)), as_percent(change->highest(0.025)));
}

Judgement judge_change(const std::optional<Change>& change, double threshold, bool is_rate, bool may_be_real) {
  if (!change) return {};
  Judgement judgement{change};
  // A rate is judged as the time that it stands for.
  const Change loss = is_rate ? change->inverted() : *change;
  const double lowest = loss.lowest(0.025), highest = loss.highest(0.025);
  if ((lowest > 0 || highest < 0) && std::abs(std::expm1(loss.estimate)) >= smallest_change && may_be_real) {
    judgement.outcome = lowest > 0 ? Outcome::slower : Outcome::faster;
  } else if (std::expm1(highest) <= threshold && std::expm1(lowest) >= -threshold) {
    judgement.outcome = Outcome::same;
  }
  return judgement;
}

std::optional<Judgement> judge_exactly(std::span<const Sample> ref, std::span<const Sample> now) {
  constexpr double rounding = 1e-12;
  const auto are_equal = [](double a, double b) { return std::abs(a - b) <= rounding * std::abs(a); };
  const auto is_constant = [&](std::span<const Sample> runs) {
    const Sample& first = runs.front();
    if (runs.size() == 1) return first.value == 0 || (first.standard_error && first.standard_error->error <= rounding);
    return std::ranges::all_of(runs, [&](const Sample& run) { return are_equal(first.value, run.value); });
  };
  const auto comes_from_none = [&](std::span<const Sample> none, std::span<const Sample> some) {
    return none.front().value == 0 && is_constant(none) && !has_zero(some);
  };
  if (!(is_constant(ref) && is_constant(now)) && !comes_from_none(ref, now) && !comes_from_none(now, ref))
    return std::nullopt;
  const double before = ref.front().value, after = now.front().value;
  if (are_equal(before, after)) return Judgement{Change{.error = 0}, Outcome::same};
  return Judgement{before > 0 && after > 0 ? std::optional(Change{std::log(after / before), 0}) : std::nullopt,
                   after > before ? Outcome::slower : Outcome::faster};
}

double shared_p_value(std::vector<double> p_values) {
  const auto count = static_cast<double>(p_values.size());
  std::erase_if(p_values, [](double value) { return value > 0.05; });
  std::ranges::sort(p_values);
  for (std::size_t rank = p_values.size(); rank > 0; --rank) {
    if (p_values[rank - 1] <= 0.05 * static_cast<double>(rank) / count) return p_values[rank - 1];
  }
  return -1;
}

std::size_t runs_to_settle(const Change& change, double threshold) {
  constexpr std::size_t most = 1000;
  const double size = std::abs(change.estimate);
  const double wanted = std::max(size >= smallest_change ? size : 0, std::log1p(threshold) - size);
  const double variance = std::pow(change.error.value_or(assumed_run_noise), 2) - change.drift * change.drift;
  const double of_one_run = std::sqrt(std::max(0.0, variance) * static_cast<double>(change.runs));
  std::size_t runs = std::max(change.runs + 1, runs_that_show_noise);
  for (; runs < most; ++runs) {
    const auto count = static_cast<double>(runs);
    if (Change{.error = of_one_run / std::sqrt(count), .freedom = count - 1}.margin(0.025) < wanted) break;
  }
  return runs;
}

}  // namespace frametap::inline compare
