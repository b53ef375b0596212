// Makes a benchmark's runs, alone or beside a reference's, until there are enough or a gate can decide.
#pragma once

#include <random>

#include "compare/gate.h"
#include "jobs/bench_series.h"

namespace frametap::inline jobs {

class Rounds {
 public:
  /// `reference` may be null. `own`'s settings say how the two share the machine, and for how long.
  Rounds(Series& own, Series* reference, const Results& results, Interrupts& interrupts);

  /// Stops early if a run fails.
  void run(std::size_t runs);
  /// `ask` judges the runs so far at an error rate. The result is its last answer, unless a run failed or the method
  /// cannot be trusted.
  Gate run_gate(std::size_t first_runs, const std::function<Gate(double)>& ask);

  static constexpr std::size_t most_runs = 1000;

 private:
  using Clock = std::chrono::steady_clock;

  /// Adds a run or a pair. False if it failed.
  bool add(const std::string& count);
  bool add_pair(const std::string& count, bool reference_is_first);
  bool add_slices(const std::string& count);
  /// Of the latest pair.
  std::string why_not_slices();
  bool choose_method(const std::string& count);
  void start_over();
  [[nodiscard]] bool is_time_up() const;
  [[nodiscard]] RunSetting setting(const std::string& count) const;

  Series& own_;
  Series* reference_;
  const Results& results_;
  Interrupts& interrupts_;
  std::string method_;
  std::optional<Nanoseconds> max_time_;
  std::optional<Nanoseconds> slice_;  ///< Nothing unless the sides run in slices.
  Nanoseconds fitting_slice_{};
  std::string doubt_;     ///< Why slices that were asked for may hide a regression.
  std::string standing_;  ///< The interval so far.
  Clock::time_point start_ = Clock::now();
  Nanoseconds longest_round_{};
  std::random_device random_;
};

/// An id for two series whose runs are made in pairs.
std::string new_pairing();

}  // namespace frametap::inline jobs
