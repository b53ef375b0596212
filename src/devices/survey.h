// Asks every source for this machine's GPUs. It needs no display and no running app.
#pragma once

#include <map>
#include <set>

#include "base/time.h"
#include "devices/gpus.h"

namespace frametap::inline devices {

struct Survey {
  std::vector<Gpu> gpus;
  std::optional<SystemMemory> machine;
  /// Why a source gave nothing, or may have given less than it has.
  std::map<Sighting::Source, std::string> problems;
  std::set<Sighting::Source> broken;  ///< Those of which a driver crashed or hung.
};

Survey survey_gpus(Nanoseconds timeout);

/// The variables that tell the loader of Vulkan or of EGL which drivers to open.
std::vector<const char*> driver_variables(Sighting::Source source);

/// What the drivers say that one process holds on all GPUs, if any says.
std::optional<std::int64_t> gpu_bytes_of(std::int64_t pid, Nanoseconds timeout);

}  // namespace frametap::inline devices
