// The addresses of one module that are to be named.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/stacks.h"

namespace frametap::symbols {

struct WantedAddress {
  AddressId id;
  std::uint64_t offset;
  std::uint64_t function_start;
  std::vector<CodeName> names;  ///< Outermost first.
};

/// In order of their offsets. Tables of symbols and of lines are far larger, so each is read once and never sorted.
using Wanted = std::span<WantedAddress>;

inline Wanted between(Wanted all, std::uint64_t begin, std::uint64_t end) {
  const auto first = std::ranges::lower_bound(all, begin, {}, &WantedAddress::offset);
  if (first == all.end() || first->offset >= end) return {};
  return {first, std::ranges::lower_bound(first, all.end(), end, {}, &WantedAddress::offset)};
}

}  // namespace frametap::symbols
