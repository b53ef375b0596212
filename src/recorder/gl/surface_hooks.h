// Follows displays and surfaces through the app's EGL and GLX calls, and has each present's display time found.
#pragma once

#include <cstdint>

#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// Returns false for a present that sends nothing to the GPU: that of a pbuffer or a pixmap.
bool surface_before_call(const HookedCall& call);
void surface_after_call(const HookedCall& call, Word result);

/// A number for the surface of this present, unique in the process.
std::uint64_t presented_surface(const HookedCall& present);

}  // namespace frametap::recorder
