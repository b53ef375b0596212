// What the threads and the GPU did in the slowest frames, and in a typical one to hold them against.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/analysis.h"

namespace frametap::inline page {

/// It has as many of the slowest as fit in a megabyte.
nlohmann::json frame_timelines(const Analysis& analysis, StreamId id);

}  // namespace frametap::inline page
