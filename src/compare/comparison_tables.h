// A comparison as tables for people.
#pragma once

#include <string>
#include <vector>

#include "base/table.h"
#include "compare/comparison.h"

namespace frametap::inline compare {

struct TitledTable {
  std::string title;
  Table table;
};

/// Those that have rows. Each table of zones has at most `top`.
std::vector<TitledTable> tables_for_people(const Comparison& comparison, std::size_t top, std::size_t widest_name);

}  // namespace frametap::inline compare
