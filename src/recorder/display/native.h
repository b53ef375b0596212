// Looks into the window system's objects that an app hands to a graphics API. They may be anything, so every read is
// checked.
#pragma once

#include "recorder/core/abi.h"
#include "wire/notes.h"

namespace frametap::recorder {

/// For eglGetDisplay, which is not told. X11 is never the answer, since an X display has no mark to know it by.
wire::Platform guess_platform(Word native_display);

/// Whether the process has loaded a library through which it could have an X window.
bool may_use_x11();

/// Tells the collector of a surface, and where it can reach its display. `x_display` is Xlib's, or 0.
void announce_surface(std::uint64_t identity, wire::Platform platform, Word window, Word x_display);

int default_screen(Word x_display);

}  // namespace frametap::recorder
