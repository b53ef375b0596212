// The stored runs that `bench --reference` names, for a benchmark or for one of its phases.
#pragma once

#include "jobs/bench_series.h"

namespace frametap::inline jobs {

/// As far as that can be known before the first run, fails if the reference cannot be read.
void check_named_reference(const BenchOptions& options, const Plan& plan);

/// Where there are several phases, `cube@3` stands for `cube.PHASE@3`, and a reference of another phase is refused.
Side read_named_reference(const BenchOptions& options, const PhaseRuns& runs);

}  // namespace frametap::inline jobs
