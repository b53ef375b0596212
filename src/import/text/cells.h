// Splits one row of a separated file into its cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace frametap::text {

/// Quotes count only around a whole cell, since Tracy writes them unescaped. Returns false if one is still open at the
/// end. The cells refer to `row` and to `unquoted`.
bool split_cells(std::string_view row, std::string_view separator, std::string& unquoted,
                 std::vector<std::string_view>& cells);

}  // namespace frametap::text
