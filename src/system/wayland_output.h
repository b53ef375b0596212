// The refresh rate that a Wayland compositor gives for its outputs.
#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace frametap::inline system {

/// The time between refreshes: 0 if the compositor says that there are none, and nothing if its outputs differ.
/// Waits for the compositor. Throws Error.
std::optional<Nanoseconds> wayland_refresh_period(const std::string& socket);

}  // namespace frametap::inline system
