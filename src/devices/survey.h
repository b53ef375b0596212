// Asks every source for this machine's GPUs. It needs no display and no running app.
#pragma once

#include <map>

#include "base/time.h"
#include "devices/gpus.h"

namespace frametap {

struct Survey {
  std::vector<Gpu> gpus;
  std::optional<SystemMemory> machine;
  /// Why a source gave nothing, or may have given less than it has.
  std::map<Sighting::Source, std::string> problems;
};

Survey survey_gpus(Nanoseconds timeout);

/// What the drivers say that one process holds on all GPUs, if any says.
std::optional<std::int64_t> gpu_bytes_of(std::int64_t pid, Nanoseconds timeout);

}  // namespace frametap
