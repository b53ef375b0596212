// Numbers as programs, people and spreadsheets write them, with either decimal mark and with groups of digits.
#pragma once

#include <optional>
#include <string_view>

namespace frametap::text {

/// Without blanks around it, no-break spaces included.
std::string_view bare(std::string_view cell);

/// Whether a cell says that there is no number: it is empty, or like NA.
bool is_missing(std::string_view cell);

/// `mark` is '.' or ','. Nothing unless the whole cell is one finite number.
std::optional<double> parse_number(std::string_view cell, char mark);

}  // namespace frametap::text
