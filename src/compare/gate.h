// The one-sided question for CI: is the last side no slower than the reference, by the threshold?
#pragma once

#include "compare/comparison.h"

namespace frametap::inline compare {

struct Gate {
  /// In the order in which they prevail.
  enum class Answer { passed, undecided, not_measured, failed };

  /// As logarithms, of which a loss is positive.
  struct Loss {
    std::string name;  ///< As --gate-on takes it.
    double estimate, lowest, highest;
  };

  Answer answer = Answer::not_measured;
  std::string why;  ///< A clause.
  /// Of the metrics that gave the answer, the one that failed most surely, or else that was furthest from passing.
  std::optional<Loss> worst;

  [[nodiscard]] int exit_status() const { return answer == Answer::passed ? 0 : answer == Answer::failed ? 1 : 3; }
};

std::string_view name_of(Gate::Answer answer);

/// `lists` name metrics or zones, with commas between. With none, they are the times of the whole app.
Gate ask_gate(const Comparison& comparison, const std::vector<std::string>& lists, double error_rate = 0.05);

/// Whether the lists name one of the app's own counters or printed figures in this run.
bool gates_on_figure(const Digest& run, const std::vector<std::string>& lists);

inline constexpr std::size_t fewest_gated_runs = 5;

/// Says when a gate that adds runs may look at them. Each look is another chance to be wrong, so they share the error
/// rate: the last has half of it, and each earlier one a quarter of what is left of the other half.
class Looks {
 public:
  explicit Looks(std::size_t first_runs) : next_(first_runs) {}

  /// The error rate for a look at so many runs. Nothing if none is due.
  std::optional<double> take(std::size_t runs, bool is_last);

 private:
  std::size_t next_;
  double left_ = 0.025;
};

}  // namespace frametap::inline compare
