// What a bisection found, and how it is printed.
#pragma once

#include "compare/gate.h"
#include "jobs/compare.h"

namespace frametap::inline jobs {

struct Bisection {
  enum class Result { found, range, unconfirmed, no_regression, not_measured };

  struct Commit {
    std::string id, subject;

    /// Its short id, and its subject in quotes.
    [[nodiscard]] std::string label() const;
  };

  /// Each commit is measured against the good one.
  struct Step {
    Commit commit;
    std::string verdict;
    std::optional<double> percent;
    std::string why;
  };

  Result result = Result::not_measured;
  std::string metric;
  std::vector<Commit> suspects;
  std::vector<Step> steps;
  std::vector<Side> sides;  ///< Of the last comparison, if it was made.
  double threshold = default_threshold;
  std::string conclusion;
};

void print_bisection(const Bisection& bisection, const PrintingOptions& options);

}  // namespace frametap::inline jobs
