// Chooses how the app's running threads are sampled.
#pragma once

#include <optional>
#include <string>

#include "model/run_info.h"
#include "stacks/perf_sampler.h"

namespace frametap::inline collect {

struct SamplerChoice {
  Sampler kind = Sampler::off;
  std::optional<stacks::PerfSampler> perf;
  std::string why_no_perf;
};

/// perf if this user may have it, or else timers where they are safe. `app` has not yet run its program.
SamplerChoice choose_sampler(pid_t app, Nanoseconds period);

}  // namespace frametap::inline collect
