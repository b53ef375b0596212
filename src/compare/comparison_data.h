// A comparison for programs: as JSON, or as one table. Without `top`, they have every zone.
#pragma once

#include <cstdio>
#include <optional>

#include "base/table.h"
#include "compare/gate.h"

namespace frametap::inline compare {

void write_comparison_json(const Comparison& comparison, const std::optional<Gate>& gate,
                           std::optional<std::size_t> top, std::FILE* out);

Table flat_table(const Comparison& comparison, std::optional<std::size_t> top);

}  // namespace frametap::inline compare
