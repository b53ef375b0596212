// What a GPU's timestamps must agree with to be believed.
#pragma once

#include <cstdint>

#include "recorder/core/recording.h"

namespace frametap::recorder {

/// After so many batches in a row that cannot be right, readings of the GPU's clock are taken to be of another clock.
inline constexpr std::uint32_t implausible_until_distrust = 4;

/// How far a timestamp may seem to lie before its work was issued, or in the future.
inline std::int64_t tolerance() { return static_cast<std::int64_t>(ticks_in(1e6)); }

/// Whether work can have run from `start` to `end`.
inline bool is_possible(wire::Ticks issued, wire::Ticks start, wire::Ticks end, wire::Ticks seen) {
  return static_cast<std::int64_t>(start - issued) > -tolerance() &&
         static_cast<std::int64_t>(end - seen) < tolerance();
}

}  // namespace frametap::recorder
