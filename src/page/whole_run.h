// The timeline of the whole run: every track, with as much detail as fits.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/analysis.h"

namespace frametap::inline page {

/// Null if there is nothing to show.
nlohmann::json whole_run_timeline(const Analysis& analysis, std::size_t most_bytes);

}  // namespace frametap::inline page
