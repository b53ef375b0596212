// Puts the zones of all runs on one scale, and tests their changes together.
#pragma once

#include "compare/comparison.h"

namespace frametap::inline compare {

/// Fills in all that the comparison and its contrasts have about zones.
void compare_zones(Comparison& comparison);

}  // namespace frametap::inline compare
