// Runs probes side by side, each in a process of its own, so that a driver that crashes or hangs costs only its answer.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/time.h"
#include "devices/sighting.h"

namespace frametap::inline devices {

struct ProbeResult {
  std::vector<Sighting> sightings;  ///< Those that it gave, even if it then failed.
  std::string problem;              ///< Empty if it ended well.
  bool has_broken_down = false;     ///< It crashed or hung.
};

using Probe = std::function<void(const SeeGpu&)>;

std::vector<ProbeResult> run_isolated(const std::vector<Probe>& probes, Nanoseconds timeout);

}  // namespace frametap::inline devices
