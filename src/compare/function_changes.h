// Which functions take more or less CPU time, by their stack samples. Functions go by name, so two builds can differ.
#pragma once

#include "analysis/analysis.h"
#include "compare/comparison.h"

namespace frametap::inline compare {

void add_functions(const Analysis& analysis, bool keeps_stacks, Digest& digest);

/// Nothing is compared unless every run of both sides has samples.
void compare_functions(const Comparison& comparison, Contrast& contrast);

}  // namespace frametap::inline compare
