// Says what a frame is, where that is not simply a present or a marker.
#pragma once

#include <string>

#include "analysis/analysis.h"

namespace frametap::inline reports {

/// What frametap took for a step and how to choose another, and the rates of a simulation and its viewer. Empty if
/// there is nothing to say.
std::string explain_steps(const Analysis& analysis);

}  // namespace frametap::inline reports
