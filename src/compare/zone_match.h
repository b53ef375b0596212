// Finds the same zone in several runs: by its name, and by its file where one run has the name in several.
#pragma once

#include <vector>

#include "compare/comparison.h"

namespace frametap::inline compare {

/// Fills in `rows`, and returns for each run the row of each of its zones. Namesakes in one file share a row.
std::vector<std::vector<std::size_t>> match_zones(const std::vector<const Digest*>& runs, std::vector<ZoneRow>& rows);

}  // namespace frametap::inline compare
