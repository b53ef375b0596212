// Takes a benchmark's figures from what its app printed.
#pragma once

#include "bench/plan.h"
#include "compare/digest.h"

namespace frametap::inline bench {

/// Each figure is the last that its pattern matches in the log, up to a line that starts with `end_mark`. Where the run
/// has several phases, there must be one match for each.
void add_printed_figures(const Plan& plan, const std::string& log, std::string_view end_mark, std::size_t phase,
                         std::size_t phases, Digest& digest);

}  // namespace frametap::inline bench
