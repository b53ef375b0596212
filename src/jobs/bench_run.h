// One run of a benchmark: its capture, its log with the summary at the end, and the exports that were asked for.
#pragma once

#include "bench/interrupts.h"
#include "bench/phases.h"
#include "compare/digest.h"
#include "jobs/profile.h"

namespace frametap::inline jobs {

struct RunRequest {
  const Plan* plan;
  ProfileOptions profile;
  std::string stem;  ///< Empty for the usual name.
  std::string title;
  bool records_whole = false;  ///< Frames are skipped and counted after the recording.
};

struct RunSetting {
  const Results& results;
  Interrupts& interrupts;
  std::string progress;  ///< For the terminal, in place of the title.
  /// A run that takes longer has hung, by what is known of the others.
  Nanoseconds patience = Nanoseconds::max();
};

struct BenchRun {
  struct Part : RunPart {
    Digest digest;
  };

  std::vector<Part> parts;  ///< One for each phase that was measured, or else one for the whole run.
  std::string failure;      ///< A clause. Empty if the run measured what it should.
  bool was_recorded_whole = false;
};

/// A run that shows the need to be recorded whole is repeated so. Throws Interrupted.
BenchRun run_once(RunRequest request, const RunSetting& setting);

/// The two take turns, and `first` begins.
std::array<BenchRun, 2> run_in_slices(RunRequest first, RunRequest second, Nanoseconds slice,
                                      const RunSetting& setting);

/// Its capture, its log and its exports.
void remove_run(const Results& results, const std::string& stem);

}  // namespace frametap::inline jobs
