// Prints the comparisons of a benchmark's phases as one document, with one gate over all of them.
#pragma once

#include "jobs/compare.h"

namespace frametap::inline jobs {

struct PhaseResult {
  std::string phase;
  std::vector<Side> sides;
  std::optional<Gate> gate;
};

/// The answer that prevails, with the reasons of the phases that gave it. Nothing if no gate was asked.
std::optional<Gate> combined_gate(const std::vector<PhaseResult>& results);

/// A single phase is printed as `compare` prints it.
void print_phases(const std::vector<PhaseResult>& results, double threshold, const PrintingOptions& options);

}  // namespace frametap::inline jobs
