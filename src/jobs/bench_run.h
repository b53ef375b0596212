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
  bool was_recorded_whole = false;
};

/// `stem` may be empty, for the usual name. With `records_whole`, frames are skipped and counted after the recording. A
/// run that shows the need for that is repeated with it. Throws Interrupted.
BenchRun run_once(const Plan& plan, ProfileOptions profile, const Results& results, std::string stem,
                  const std::string& title, bool records_whole);

}  // namespace frametap::inline jobs
