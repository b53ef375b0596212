// The data of the flame graphs: of a run, of its slowest frames against normal ones, and of two runs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/analysis.h"
#include "compare/comparison.h"

namespace frametap::inline page {

/// Its name, its place and its owner, as the script of the flame graphs takes them.
nlohmann::json describe_function(const Function& function);

/// Each is null where there are no samples.
nlohmann::json run_flames(const Analysis& analysis);
nlohmann::json comparison_flame(const Comparison& comparison);

}  // namespace frametap::inline page
