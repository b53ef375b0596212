#include <toml++/toml.h>

#include "base/error.h"
#include "bench/toml/toml.h"

namespace frametap::inline bench {
namespace {

TomlNode tree_of(const toml::node& source) {
  using Kind = TomlNode::Kind;
  const std::size_t line = source.source().begin.line;
  if (const auto* text = source.as_string()) return {Kind::string, line, text->get()};
  if (const auto* flag = source.as_boolean()) return {Kind::number_or_boolean, line, fmt::format("{}", flag->get())};
  if (const auto* whole = source.as_integer()) return {Kind::number_or_boolean, line, fmt::format("{}", whole->get())};
  if (const auto* real = source.as_floating_point())
    return {Kind::number_or_boolean, line, fmt::format("{}", real->get())};

  TomlNode node{Kind::date_or_time, line};
  if (const auto* array = source.as_array()) {
    node.kind = Kind::array;
    for (const toml::node& item : *array) node.items.push_back(tree_of(item));
  } else if (const auto* table = source.as_table()) {
    node.kind = Kind::table;
    for (const auto& [key, item] : *table) node.items.emplace_back(tree_of(item)).key = key.str();
  }
  return node;
}

}  // namespace

TomlNode parse_shallow_toml(const std::string& text, const std::string& path) {
  try {
    return tree_of(toml::parse(text));
  } catch (const toml::parse_error& error) {
    fail("{}, line {}: {}.", path, error.source().begin.line, error.description());
  }
}

}  // namespace frametap::inline bench
