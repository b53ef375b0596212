// Asks the compositor when each frame is shown, through the presentation-time protocol.
//
// It uses the app's connection, with an event queue of its own. It never reads from the socket and never waits: the
// app and its driver do the reading, and the answers are picked up at later presents.
#pragma once

#include <cstdint>

#include "recorder/core/abi.h"

namespace frametap::recorder {

/// EGL is one user however often it opens the feedback. Each swapchain is another.
enum class WaylandUser { egl, swapchain };

/// Best called before the driver's own first round trip, which then fetches the compositor's list of globals for both.
void open_wayland_feedback(Word wl_display, WaylandUser user);

/// The connection must still be open. The feedback ends with its last user.
void close_wayland_feedback(Word wl_display, WaylandUser user);

/// For a swapchain whose connection may be closed. If it was the last user, the feedback is forgotten, not ended.
void abandon_wayland_feedback(Word wl_display);

/// Reports the answers so far, and asks about the commit that the next present will make.
void request_wayland_feedback(Word wl_display, Word wl_surface, std::uint64_t surface, std::int64_t frame);

/// Reports the answers so far, after the present of this frame. `wl_surface` is 0 if it may no longer exist.
void collect_wayland_feedback(Word wl_display, Word wl_surface, std::uint64_t surface, std::int64_t frame);

}  // namespace frametap::recorder
