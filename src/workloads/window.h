// A small window on the user's display. It lasts until the process ends.
#pragma once

#include <cstdint>

namespace frametap::inline workloads {

struct NativeWindow {
  static constexpr int side = 128;

  bool is_wayland = false;
  void* display = nullptr;    ///< Xlib's Display, or a wl_display.
  std::uintptr_t handle = 0;  ///< The X window's id, or the address of the wl_surface.
};

/// Whether WAYLAND_DISPLAY or DISPLAY is set.
bool has_display();
bool has_wayland_display();

/// On Wayland if that can be reached, and else on X11. Throws Unable.
NativeWindow open_window();

/// The wl_egl_window that EGL needs around a Wayland surface. Throws Unable.
void* wrap_for_egl(const NativeWindow& window);

}  // namespace frametap::inline workloads
