#include "import/text/cells.h"

#include <algorithm>

namespace frametap::text {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The place of the quote that closes the one at `opening`.
std::size_t closing_quote(std::string_view row, std::size_t opening) {
  std::size_t at = row.find('"', opening + 1);
  while (at != none && row.substr(at + 1).starts_with('"')) at = row.find('"', at + 2);
  return at;
}

}  // namespace

bool split_cells(std::string_view row, std::string_view separator, std::string& unquoted,
                 std::vector<std::string_view>& cells) {
  cells.clear();
  unquoted.clear();
  unquoted.reserve(row.size());
  const auto after_blanks = [&](std::size_t at) {
    while (at < row.size() && row[at] == ' ' && separator.front() != ' ') ++at;
    return at;
  };
  bool is_closed = true;
  for (std::size_t start = 0, end = 0; start <= row.size(); start = end + separator.size()) {
    if (const std::size_t opening = after_blanks(start); is_closed && row.substr(opening).starts_with('"')) {
      const std::size_t closing = closing_quote(row, opening);
      is_closed = closing != none;
      end = is_closed ? after_blanks(closing + 1) : 0;
      if (is_closed && (end == row.size() || row.substr(end).starts_with(separator))) {
        const std::size_t first = unquoted.size();
        for (std::size_t at = opening + 1; at < closing; at += row[at] == '"' ? 2 : 1) unquoted += row[at];
        cells.push_back(std::string_view(unquoted).substr(first));
        continue;
      }
    }
    end = std::min(separator.size() == 1 ? row.find(separator.front(), start) : row.find(separator, start), row.size());
    cells.push_back(row.substr(start, end - start));
  }
  return is_closed;
}

}  // namespace frametap::text
