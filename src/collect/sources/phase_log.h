// The phases of a benchmark, as its output marks them. They are stored as a fact of the capture, for `bench` to cut by.
#pragma once

#include <string>
#include <vector>

#include "launch/cues.h"

namespace frametap::inline collect {

struct BenchPhase {
  std::string name;  ///< It can stand in a file's name, and no two phases of a run have the same.
  Nanoseconds begin{};
  Nanoseconds end = Nanoseconds::max();
};

/// The log keeps one more than this, so that its reader can tell that there were too many.
inline constexpr std::size_t most_phases = 100;

class PhaseLog {
 public:
  void take(Cue cue, std::string_view name, Nanoseconds time);
  /// Whether one has ended, and no other has begun since.
  [[nodiscard]] bool is_past_a_phase() const { return !phases_.empty() && !is_open_; }
  [[nodiscard]] std::string as_fact() const;

 private:
  std::vector<BenchPhase> phases_;
  std::string open_name_;  ///< As it was printed.
  bool is_open_ = false;
  bool is_ready_ = false;
};

std::vector<BenchPhase> phases_in(const std::string& fact);

}  // namespace frametap::inline collect
