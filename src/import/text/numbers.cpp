#include "import/text/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include <utility>
#include "base/text.h"

namespace frametap::text {
namespace {

constexpr std::string_view spaces[] = {" ", "\t", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<double> parse_plain(std::string_view text) {
  // Most cells are whole, and those parse faster so.
  if (const std::optional<std::int64_t> whole = parse_integer(text)) return static_cast<double>(*whole);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The length of what parts two groups of digits at the start of `text`, or 0.
std::size_t group_mark(std::string_view text, char decimal_mark) {
  if (text.starts_with(decimal_mark == '.' ? ',' : '.') || text.starts_with('\'')) return 1;
  if (text.starts_with("\xE2\x80\x99")) return 3;
  const auto* space = std::ranges::find_if(spaces, [&](std::string_view each) { return text.starts_with(each); });
  return space != std::end(spaces) ? space->size() : 0;
}

}  // namespace

std::string_view bare(std::string_view cell) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7F'; };
  for (std::size_t size = 0; !cell.empty() && !(is_plain(cell.front()) && is_plain(cell.back())) &&
                             std::exchange(size, cell.size()) != cell.size();) {
    for (const std::string_view space : spaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

bool is_missing(std::string_view cell) {
  constexpr std::string_view words[] = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "-nan(ind)", "null", "inf"};
  return (cell.empty() || !is_digit(cell.back())) && std::ranges::find(words, lower_case(cell)) != std::end(words);
}

std::optional<double> parse_number(std::string_view cell, char mark) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (mark == '.' || cell.find('.') == std::string_view::npos) {
    if (const std::optional<double> value = parse_plain(cell)) return value;
  }
  std::string plain;
  const auto take_digits = [&] {
    const auto count = static_cast<std::size_t>(std::ranges::find_if_not(cell, is_digit) - cell.begin());
    plain += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  if (cell.starts_with('-')) plain = "-", cell.remove_prefix(1);
  const bool starts_with_zero = cell.starts_with('0');
  const std::size_t leading = take_digits();
  while (const std::size_t length = group_mark(cell, mark)) {
    cell.remove_prefix(length);
    if (leading == 0 || leading > 3 || starts_with_zero || take_digits() != 3) return std::nullopt;
  }
  if (cell.starts_with(mark)) plain += '.', cell.remove_prefix(1);
  return parse_plain(plain.append(cell));
}

}  // namespace frametap::text
