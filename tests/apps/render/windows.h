// Windows for the renderers.
#pragma once

#include <EGL/egl.h>

struct NativeWindow {
  void* display;
  EGLNativeWindowType window;
};

inline constexpr int window_side = 128;

NativeWindow open_x_window();
/// Shows a frame in the X window at the next vblank through X Present, which Mesa's software drivers do not use.
/// It returns once the frame before has been shown, and prints when that was, in microseconds.
void present_to_x_window();
/// Gives the X server's only output a mode that has a refresh rate.
void set_x_refresh_rate(long hertz);

NativeWindow open_wayland_window();
struct wl_surface* wayland_surface();
/// Destroys the window and its surface, whatever EGL still makes of them.
void close_wayland_window();
/// Prints whether the compositor still talks to us.
void check_wayland_connection();
void close_wayland_connection();
