// Which of two events a user would rather have a file of.
#pragma once

#include <utility>

#include "model/run_info.h"

namespace frametap::inline collect {

/// From the least: the exit, a request, slow frames by their time, a hang, a crash.
inline std::pair<int, Nanoseconds> badness_of(const FlightSave& save) {
  constexpr int ranks[] = {2, 3, 1, 0, 4};
  return {ranks[static_cast<std::size_t>(save.reason)], save.length};
}

}  // namespace frametap::inline collect
