// For version 3 of toml11. Distributions that have version 4 have toml++ too.
#include <map>
#include <sstream>
#include <toml/parser.hpp>

#include "base/error.h"
#include "base/text.h"
#include "bench/toml/toml.h"

namespace frametap::inline bench {
namespace {

/// toml11 takes time in proportion to the square of the size.
constexpr std::size_t largest_for_toml11 = 64 << 10;

TomlNode tree_of(const toml::basic_value<toml::discard_comments, std::map>& source) {
  using Kind = TomlNode::Kind;
  const std::size_t line = source.location().line();
  if (source.is_string()) return {Kind::string, line, source.as_string().str};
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

TomlNode parse_shallow_toml(const std::string& text, const std::string& path) {
  if (text.size() > largest_for_toml11)
    fail("{} is larger than {} KB, the most that this build of frametap reads.", path, largest_for_toml11 >> 10);
  if (valid_utf8(text) != text) fail("{} is not in UTF-8. Save it so.", path);
  std::istringstream stream(text + '\n');
  try {
    return tree_of(toml::parse<toml::discard_comments, std::map>(stream));
  } catch (const toml::exception& error) {
    fail("{}, line {}: {}.", path, error.location().line(), gist_of(error));
  } catch (const std::logic_error& error) {
    fail("{} is not TOML: {}.", path, gist_of(error));
  }
}

}  // namespace frametap::inline bench
