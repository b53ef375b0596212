// The one-sided question for CI: is the last side no slower than the reference, by the threshold?
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compare/comparison.h"

namespace frametap::inline compare {

struct Gate {
  /// In the order in which they prevail.
  enum class Answer { passed, undecided, not_measured, failed };

  Answer answer = Answer::not_measured;
  std::string why;  ///< A clause.

  [[nodiscard]] int exit_status() const { return answer == Answer::passed ? 0 : answer == Answer::failed ? 1 : 3; }
};

std::string_view name_of(Gate::Answer answer);

/// `lists` name metrics or zones, with commas between. With none, they are frame time, CPU time and GPU time.
Gate ask_gate(const Comparison& comparison, const std::vector<std::string>& lists, double error_rate = 0.05);

inline constexpr std::size_t fewest_gated_runs = 5;

/// Calls `look(runs, error_rate)` with `first_runs`, and then with more for as long as it is undecided. The looks share
/// the error rate, since each is another chance to be wrong.
Gate look_until_decided(std::size_t first_runs, const std::function<Gate(std::size_t, double)>& look);

}  // namespace frametap::inline compare
