#include "compare/zone_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

namespace frametap::inline compare {
namespace {

constexpr std::size_t fewest_counted_names = 10;

/// The zones whose names differ only in their numbers.
struct Family {
  std::vector<ZoneDigest*> members;
  double most_calls = 0;

  /// "Frame 4711" is a new name every frame, and is used once or a few times. "Camera 2" is used in every frame.
  [[nodiscard]] bool counts() const {
    return members.size() >= fewest_counted_names && 2 * most_calls <= static_cast<double>(members.size());
  }
};

}  // namespace

void normalise_names(std::vector<ZoneDigest>& zones) {
  // Shorter hexadecimal numbers are more often flags or formats.
  static const RE2 address("0x[0-9a-fA-F]{7,}");
  static const RE2 number(R"(\b\d+\b)");
  std::unordered_map<std::string, Family> families;
  for (ZoneDigest& zone : zones) {
    if (zone.name.find("0x") != std::string::npos) RE2::GlobalReplace(&zone.name, address, "0x*");
    if (zone.name.find_first_of("0123456789") == std::string::npos) continue;
    std::string pattern = zone.name;
    if (RE2::GlobalReplace(&pattern, number, "*") == 0) continue;
    Family& family = families[std::move(pattern)];
    family.members.push_back(&zone);
    family.most_calls = std::max(family.most_calls, zone.calls);
  }
  for (const auto& [pattern, family] : families) {
    if (!family.counts()) continue;
    for (ZoneDigest* zone : family.members) zone->name = pattern;
  }
}

}  // namespace frametap::inline compare
