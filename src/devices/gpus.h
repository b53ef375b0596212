// Each GPU once, from all that its sources say of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/sighting.h"

namespace frametap::inline devices {

struct SystemMemory {
  std::int64_t total;
  std::int64_t available;
};

struct Gpu {
  struct Memory {
    std::optional<std::int64_t> size, budget, used;
    bool is_shared = false;  ///< It has none of its own, and these are the machine's.
  };

  std::vector<Sighting> sightings;  ///< In the order of their sources.

  /// The first that any source has.
  [[nodiscard]] std::string text(Sighting::Text Sighting::*member) const;
  template <class T>
  [[nodiscard]] T first(T Sighting::*member, T unknown = {}) const {
    const auto found = std::ranges::find_if(sightings, [&](const Sighting& seen) { return seen.*member != unknown; });
    return found != sightings.end() ? (*found).*member : unknown;
  }
  [[nodiscard]] const Sighting* seen_by(Sighting::Source source) const;
  [[nodiscard]] Memory memory(std::optional<SystemMemory> machine) const;
};

/// Discrete ones come first, and software last.
std::vector<Gpu> merge(std::vector<Sighting> sightings);

}  // namespace frametap::inline devices
