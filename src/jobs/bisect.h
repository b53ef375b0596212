// Finds the commit that slowed a benchmark.
#pragma once

#include "jobs/bench.h"

namespace frametap::inline jobs {

/// `good` and `bad` are revisions. Returns the exit status.
int run_bisect(const Benchmark& benchmark, const BenchOptions& options, const std::string& good,
               const std::string& bad);

}  // namespace frametap::inline jobs
