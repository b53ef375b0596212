// The runs that one `frametap bench` makes of one benchmark.
#pragma once

#include "jobs/bench.h"
#include "jobs/bench_run.h"

namespace frametap {

class Series {
 public:
  Series(const Config& config, const std::string& name, const BenchOptions& options);

  /// False if it failed.
  bool add_run(const Results& results, const std::string& stem, std::size_t of_runs);

  Plan plan;
  Iteration iteration;
  Side side;

 private:
  void warn_of_shortfall(const Digest& digest) const;

  ProfileOptions profile_;
};

}  // namespace frametap
