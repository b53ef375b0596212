// A TOML document as a plain tree.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace frametap::inline bench {

struct TomlNode {
  enum class Kind { table, array, string, number_or_boolean, date_or_time };

  Kind kind;
  std::size_t line;
  std::string text;             ///< A string's content, or the plainest form of a number or a boolean.
  std::vector<TomlNode> items;  ///< A table's are sorted by key.
  std::string key;              ///< In its table.
};

/// `path` is what messages call it.
TomlNode parse_toml(const std::string& text, const std::string& path);

}  // namespace frametap::inline bench
