#include "bench/toml/toml.h"

#include <algorithm>

#include "base/error.h"

namespace frametap::inline bench {
namespace {

constexpr int deepest_toml = 32;

/// The place of the last character of the string that begins at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string three(3, quote);
  const bool has_lines = text.substr(at, 3) == three;
  for (at += has_lines ? 3 : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (!has_lines && (text[at] == quote || text[at] == '\n')) {
      return at;
    } else if (text.substr(at, 3) == three) {
      // One or two quotes may stand just before the closing three.
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
  }
  return text.size();
}

}  // namespace

TomlNode parse_toml(const std::string& text, const std::string& path) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    brackets += c == '[' || c == '{' ? 1 : (c == ']' || c == '}') && brackets > 0 ? -1 : 0;
    dots = c == '.' ? dots + 1 : c == '=' || c == ',' || c == '\n' ? 0 : dots;
    if (std::max(brackets, dots) > deepest_toml) {
      fail("{}, line {}: it is nested more than {} deep.", path,
           std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(at), '\n') + 1, deepest_toml);
    }
  }
  return parse_shallow_toml(text, path);
}

}  // namespace frametap::inline bench
