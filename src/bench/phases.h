// Cuts the recording of a run into a capture and a log for each of its phases.
#pragma once

#include <string>
#include <vector>

#include "bench/results.h"

namespace frametap::inline bench {

/// The files of one phase, or of a run that was not cut.
struct RunPart {
  std::string phase;  ///< Empty if the run was not cut.
  std::string stem;
};

/// Replaces the files of `stem`. A single phase keeps that stem, and several get stems with their names. A phase
/// without frames is left out with a message. Fails, and leaves the files as they were, if no phase can be measured.
std::vector<RunPart> cut_into_phases(const Plan& plan, const Results& results, const std::string& stem);

/// For a run that was recorded whole, because its steps are found only afterwards. Cuts its capture down to the frames
/// that the plan asks for, after the first `skipped`. A capture with no frames is left as it is.
void cut_to_steps(const Plan& plan, std::int64_t skipped, const Results& results, const std::string& stem);

/// The name under which a phase has its history, if the benchmark has several.
inline std::string name_with_phase(const std::string& benchmark, const std::string& phase) {
  return benchmark + '.' + phase;
}

}  // namespace frametap::inline bench
