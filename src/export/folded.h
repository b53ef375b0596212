// Folded stacks, as flamegraph.pl, inferno and speedscope read them.
#pragma once

#include <cstdio>

#include "analysis/analysis.h"

namespace frametap::inline exports {

/// A line for each stack of the running threads: the thread's name, the functions, and the time in microseconds.
/// Returns the number of lines.
std::size_t write_folded(const Analysis& analysis, std::FILE* out);

}  // namespace frametap::inline exports
