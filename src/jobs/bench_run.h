// One run of a benchmark: its capture, its log with the summary at the end, and the exports that were asked for.
#pragma once

#include <string>

#include "bench/phases.h"
#include "jobs/profile.h"

namespace frametap::inline jobs {

/// frametap itself was told to stop.
struct Interrupted {
  int signal;
};

struct BenchRun {
  struct Part : RunPart {
    Digest digest;
  };

  std::vector<Part> parts;  ///< One for each phase that was measured, or else one for the whole run.
  std::string failure;      ///< A clause. Empty if the run measured what it should.
};

/// `stem` may be empty, for the usual name. Throws Interrupted.
BenchRun run_once(const Plan& plan, ProfileOptions profile, const Results& results, std::string stem,
                  const std::string& title);

}  // namespace frametap::inline jobs
