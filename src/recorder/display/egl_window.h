// Keeps track of whether the wl_egl_window behind a surface still exists. An app may swap once more after it has closed
// its window, which is only an EGL error, while a request about that window would end its connection.
#pragma once

#include "recorder/display/surfaces.h"

namespace frametap::recorder {

/// Sets `surface.window` to the window's wl_surface, and back to 0 when the window is destroyed.
/// Call once the driver has made its surface for the window.
void follow_egl_window(Surface& surface, Word egl_window);

}  // namespace frametap::recorder
