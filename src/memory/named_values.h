// A list of constants together with their names, so that each is written once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"

#define FRAMETAP_NAMED_VALUES(...) (NamedValues{{__VA_ARGS__}, #__VA_ARGS__})

namespace frametap::inline memory {

struct NamedValues {
  std::vector<std::uint32_t> values;
  const char* names;  ///< Separated by commas.

  [[nodiscard]] bool has(std::uint32_t value) const { return std::ranges::count(values, value) > 0; }

  /// Without `prefix`. Empty if the value is not in the list.
  [[nodiscard]] std::string name_of(std::uint32_t value, std::string_view prefix) const {
    if (!has(value)) return "";
    const std::string name(trim(split(names, ',').at(std::ranges::find(values, value) - values.begin())));
    return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
  }
};

}  // namespace frametap::inline memory
