// The runs that one `frametap bench` makes of one benchmark.
#pragma once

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
  Series(const Config& config, const std::string& name, const BenchOptions& options, const std::string& pairing);

  /// False if it failed.
  bool add_run(const Results& results, const std::string& stem, std::size_t of_runs);
  /// The clause goes into each iteration that has not failed already.
  void fail_with(const std::string& clause);

  [[nodiscard]] std::size_t runs() const { return phases.front().side.runs.size(); }
  [[nodiscard]] const std::string& failure() const { return phases.front().iteration.failure; }

  Plan plan;
  /// Never empty. The first run says which there are. If there are several, each is named after its phase.
  std::vector<PhaseRuns> phases;

 private:
  void name_phases(const BenchRun& first);
  void add_part(BenchRun::Part part, PhaseRuns& to) const;
  void warn_of_shortfall(const PhaseRuns& phase) const;

  ProfileOptions profile_;
  bool records_whole_ = false;
};

}  // namespace frametap::inline jobs
