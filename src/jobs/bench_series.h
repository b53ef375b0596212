// The runs that one `frametap bench` makes of one benchmark.
#pragma once

#include "bench/built_tree.h"
#include "jobs/bench.h"
#include "jobs/bench_run.h"

namespace frametap::inline jobs {

/// The runs of one phase, or of a benchmark that has no phases. They become one iteration.
struct PhaseRuns {
  std::string phase;
  Iteration iteration;
  Side side;
};

class Series {
 public:
  /// With a tree, the app is that tree's, which must outlive the series.
  Series(const Benchmark& benchmark, const BenchOptions& options, const std::string& pairing,
         const BuiltTree* tree = nullptr);

  /// For the next run. `count` is like "run 2 of 5", and may be empty.
  [[nodiscard]] RunRequest request(const std::string& count) const;
  /// False if it failed.
  bool add(BenchRun run, const Results& results);
  /// Forgets the runs so far, and removes their files.
  void start_over(const Results& results);
  /// The clause goes into each iteration that has not failed already.
  void fail_with(const std::string& clause);

  [[nodiscard]] std::size_t runs() const { return phases.front().side.runs.size(); }
  [[nodiscard]] const std::string& failure() const { return phases.front().iteration.failure; }

  Plan plan;
  std::string title;  ///< In messages.
  std::string stem;   ///< Empty for the usual one.
  /// Never empty. The first run says which there are. If there are several, each is named after its phase.
  std::vector<PhaseRuns> phases;

 private:
  void name_phases(const BenchRun& first);
  void add_part(BenchRun::Part part, PhaseRuns& to) const;
  void warn_of_shortfall(const PhaseRuns& phase) const;

  ProfileOptions profile_;
  const BuiltTree* tree_;
  PhaseRuns before_runs_;
  bool records_whole_ = false;
  bool has_started_over_ = false;
};

}  // namespace frametap::inline jobs
