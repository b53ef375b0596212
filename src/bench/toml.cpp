#include "bench/toml.h"

#include <algorithm>
#include <sstream>
#include <toml.hpp>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline bench {
namespace {

constexpr int deepest_toml = 32;

/// The index of the last character of the string that begins at `at`.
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

// Ubuntu 22.04 has no other library for TOML. It has version 3 of this one, and later distributions have version 4.
#if TOML11_VERSION_MAJOR >= 4
std::size_t line_of(const toml::value& value) { return value.location().first_line_number(); }
std::size_t line_of(const toml::syntax_error& error) {
  return error.errors().at(0).locations().at(0).first.first_line_number();
}
#else
std::size_t line_of(const auto& value_or_error) { return value_or_error.location().line(); }
#endif

TomlNode tree_of(const toml::value& source) {
  using Kind = TomlNode::Kind;
  const std::size_t line = line_of(source);
  if (source.is_string()) return {Kind::string, line, toml::get<std::string>(source)};
  if (source.is_boolean()) return {Kind::number_or_boolean, line, fmt::format("{}", source.as_boolean())};
  if (source.is_integer()) return {Kind::number_or_boolean, line, fmt::format("{}", source.as_integer())};
  if (source.is_floating()) return {Kind::number_or_boolean, line, fmt::format("{}", source.as_floating())};

  TomlNode node{Kind::date_or_time, line};
  if (source.is_array()) {
    node.kind = Kind::array;
    for (const auto& item : source.as_array()) node.items.push_back(tree_of(item));
  } else if (source.is_table()) {
    node.kind = Kind::table;
    for (const auto& [key, item] : source.as_table()) node.items.emplace_back(tree_of(item)).key = key;
    std::ranges::sort(node.items, {}, &TomlNode::key);
  }
  return node;
}

/// Its messages begin like "[error] toml::parse_key: an invalid key appeared.", and go on to draw the line.
std::string gist_of(const std::exception& error) {
  std::string first = split(error.what(), '\n').front();
  if (first.starts_with("[error] ")) first.erase(0, sizeof "[error]");
  if (const std::size_t colon = first.find(": "); first.starts_with("toml::") && colon != std::string::npos)
    first.erase(0, colon + 2);
  return first.substr(0, first.find_last_not_of(". ") + 1);
}

}  // namespace

TomlNode parse_toml(const std::string& text, const std::string& path) {
  // The library recurses.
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
  if (valid_utf8(text) != text) fail("{} is not in UTF-8. Save it so.", path);
  std::istringstream stream(text + '\n');
  try {
    return tree_of(toml::parse(stream));
  } catch (const toml::syntax_error& error) {
    fail("{}, line {}: {}.", path, line_of(error), gist_of(error));
  } catch (const std::exception& error) {
    fail("{} is not TOML: {}.", path, gist_of(error));
  }
}

}  // namespace frametap::inline bench
