#include "windows.h"

#include <X11/Xlib.h>
#include <wayland-client.h>
#include <wayland-egl.h>
#include <xcb/present.h>
#include <xcb/randr.h>
#include <xdg-shell.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

xcb_connection_t* connection = nullptr;
xcb_window_t x_window = 0;
wl_display* wayland = nullptr;
wl_compositor* compositor = nullptr;
xdg_wm_base* shell = nullptr;
wl_surface* surface = nullptr;
wl_egl_window* egl_window = nullptr;

std::uint64_t wait_for_completion() {
  for (;;) {
    auto* event = reinterpret_cast<xcb_present_complete_notify_event_t*>(xcb_wait_for_event(connection));
    if (event == nullptr) std::exit(4);
    const xcb_present_complete_notify_event_t copy =
        event->response_type == XCB_GE_GENERIC ? *event : xcb_present_complete_notify_event_t{};
    std::free(event);
    if (copy.response_type != XCB_GE_GENERIC) continue;
    std::printf("%lu\n", static_cast<unsigned long>(copy.ust));
    return copy.msc;
  }
}

}  // namespace

NativeWindow open_x_window() {
  Display* display = XOpenDisplay(nullptr);
  if (display == nullptr) std::exit(4);
  x_window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, window_side, window_side, 0, 0, 0);
  XMapWindow(display, x_window);
  XSync(display, False);
  return {display, x_window};
}

void present_to_x_window() {
  static xcb_pixmap_t pixmap = 0;
  static std::uint32_t serial = 0;
  std::uint64_t target = 0;
  if (serial == 0) {
    connection = xcb_connect(nullptr, nullptr);
    pixmap = xcb_generate_id(connection);
    xcb_create_pixmap(connection, 24, pixmap, x_window, window_side, window_side);
    xcb_present_select_input(connection, xcb_generate_id(connection), x_window, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
  } else {
    target = wait_for_completion() + 1;
  }
  xcb_present_pixmap(connection, x_window, pixmap, ++serial, 0, 0, 0, 0, 0, 0, 0, 0, target, 0, 0, 0, nullptr);
  xcb_flush(connection);
}

void set_x_refresh_rate(long hertz) {
  xcb_connection_t* c = xcb_connect(nullptr, nullptr);
  const xcb_screen_t& screen = *xcb_setup_roots_iterator(xcb_get_setup(c)).data;
  auto* resources = xcb_randr_get_screen_resources_reply(c, xcb_randr_get_screen_resources(c, screen.root), nullptr);
  const std::string name = std::to_string(hertz);
  const xcb_randr_mode_info_t info{.width = screen.width_in_pixels,
                                   .height = screen.height_in_pixels,
                                   .dot_clock = static_cast<std::uint32_t>(hertz * 2'000'000),
                                   .htotal = 2000,
                                   .vtotal = 1000,
                                   .name_len = static_cast<std::uint16_t>(name.size())};
  auto* mode =
      xcb_randr_create_mode_reply(c, xcb_randr_create_mode(c, screen.root, info, info.name_len, name.c_str()), nullptr);
  const xcb_randr_output_t* output = xcb_randr_get_screen_resources_outputs(resources);
  xcb_randr_add_output_mode(c, *output, mode->mode);
  std::free(xcb_randr_set_crtc_config_reply(
      c,
      xcb_randr_set_crtc_config(c, *xcb_randr_get_screen_resources_crtcs(resources), XCB_CURRENT_TIME,
                                resources->config_timestamp, 0, 0, mode->mode, XCB_RANDR_ROTATION_ROTATE_0, 1, output),
      nullptr));
  std::free(mode);
  std::free(resources);
}

NativeWindow open_wayland_window() {
  static const wl_registry_listener on_global{
      [](void*, wl_registry* registry, std::uint32_t name, const char* interface, std::uint32_t) {
        const std::string_view kind = interface;
        if (kind == "wl_compositor")
          compositor = static_cast<wl_compositor*>(wl_registry_bind(registry, name, &wl_compositor_interface, 1));
        if (kind == "xdg_wm_base")
          shell = static_cast<xdg_wm_base*>(wl_registry_bind(registry, name, &xdg_wm_base_interface, 1));
      },
      [](void*, wl_registry*, std::uint32_t) {}};
  static const xdg_surface_listener on_configure{
      [](void*, xdg_surface* role, std::uint32_t serial) { xdg_surface_ack_configure(role, serial); }};
  wayland = wl_display_connect(nullptr);
  if (wayland == nullptr) std::exit(4);
  wl_registry_add_listener(wl_display_get_registry(wayland), &on_global, nullptr);
  wl_display_roundtrip(wayland);
  surface = wl_compositor_create_surface(compositor);
  xdg_surface* role = xdg_wm_base_get_xdg_surface(shell, surface);
  xdg_surface_add_listener(role, &on_configure, nullptr);
  xdg_surface_get_toplevel(role);
  wl_surface_commit(surface);
  wl_display_roundtrip(wayland);
  egl_window = wl_egl_window_create(surface, window_side, window_side);
  return {wayland, reinterpret_cast<EGLNativeWindowType>(egl_window)};
}

wl_surface* wayland_surface() { return surface; }

void close_wayland_window() {
  wl_egl_window_destroy(egl_window);
  wl_surface_destroy(surface);
}

void check_wayland_connection() { std::puts(wl_display_roundtrip(wayland) >= 0 ? "connected" : "cut off"); }

void close_wayland_connection() { wl_display_disconnect(wayland); }
