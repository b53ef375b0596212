// What to try first, and the most that it could gain.
#pragma once

#include <string>

#include "analysis/analysis.h"

namespace frametap::inline reports {

/// One sentence, or nothing if there is no verdict to go by. It needs the causes.
std::string next_step(const Analysis& analysis);

}  // namespace frametap::inline reports
