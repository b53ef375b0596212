// Looks into the window system's objects that an app hands to EGL or GLX. They may be anything, so every read is
// checked.
#pragma once

#include "recorder/core/abi.h"
#include "wire/notes.h"

namespace frametap::recorder {

/// For eglGetDisplay, which is not told. X11 is never the answer, since an X display has no mark to know it by.
wire::Platform guess_platform(Word native_display);

/// Whether the process has loaded a library through which it could have an X window.
bool may_use_x11();

/// Fills in where the collector can reach the display. `x_display` is Xlib's, or 0.
void describe_x_display(Word x_display, wire::SurfaceNote& note);
void describe_wayland_display(wire::SurfaceNote& note);

int default_screen(Word x_display);

}  // namespace frametap::recorder
