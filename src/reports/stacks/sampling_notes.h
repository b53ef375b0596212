// What must be said of a capture's stack samples: where they came from, and what they miss.
#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.h"

namespace frametap::inline reports {

/// For the summary. Empty if no stacks were taken.
std::string describe_sampler(const RunInfo& run);

/// The reason alone, to follow a colon. Empty if the capture can have samples of running threads.
std::string why_not_sampled(const Capture& capture);

std::string why_no_cpu_samples(const Analysis& analysis);
std::string why_no_function(const Analysis& analysis);

/// `sampled` is the time that the selected samples stand for.
std::vector<std::string> sampling_caveats(const Analysis& analysis, Nanoseconds sampled);

}  // namespace frametap::inline reports
