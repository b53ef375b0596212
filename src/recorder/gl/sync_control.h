// Reads the display's counters through GLX_OML_sync_control or EGL_CHROMIUM_sync_control.
#pragma once

#include "recorder/display/surfaces.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// Call after `present` has succeeded. Does nothing if the driver has neither extension.
void report_sync_values(const HookedCall& present, Surface& surface);

}  // namespace frametap::recorder
