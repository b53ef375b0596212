#include "workloads/window.h"

#include <wayland-client.h>

#include <cstdlib>
#include <optional>
#include <string_view>

#include "system/shared_library.h"
#include "workloads/renderer.h"

namespace frametap::inline workloads {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

/// Xlib's header is not included, since its macros take common words.
std::optional<NativeWindow> open_x_window() {
  using Id = unsigned long;
  using ErrorHandler = int (*)(void*, void*);
  SharedLibrary xlib("libX11.so.6");
  const auto allow_threads = xlib.find<int (*)()>("XInitThreads");
  const auto on_error = xlib.find<ErrorHandler (*)(ErrorHandler)>("XSetErrorHandler");
  const auto connect = xlib.find<void* (*)(const char*)>("XOpenDisplay");
  const auto root_of = xlib.find<Id (*)(void*)>("XDefaultRootWindow");
  const auto create =
      xlib.find<Id (*)(void*, Id, int, int, unsigned, unsigned, unsigned, Id, Id)>("XCreateSimpleWindow");
  const auto show = xlib.find<int (*)(void*, Id)>("XMapWindow");
  const auto sync = xlib.find<int (*)(void*, int)>("XSync");
  if (!xlib.is_whole()) return std::nullopt;
  allow_threads();
  // By default an error ends the process, which would look like a driver's crash.
  on_error([](void*, void*) { return 0; });
  void* display = connect(nullptr);
  if (display == nullptr) return std::nullopt;
  const Id window = create(display, root_of(display), 0, 0, NativeWindow::side, NativeWindow::side, 0, 0, 0);
  show(display, window);
  sync(display, 0);
  return NativeWindow{false, display, window};
}

// As much of version 1 of xdg-shell as one window needs. Declaring it here spares the build the protocol's XML.
namespace xdg {
enum Request : std::uint32_t { get_toplevel = 1, get_xdg_surface = 2, pong = 3, ack_configure = 4 };
const wl_interface* untyped[4] = {};
const wl_message base_requests[] = {{"destroy", "", untyped},
                                    {"create_positioner", "n", untyped},
                                    {"get_xdg_surface", "no", untyped},
                                    {"pong", "u", untyped}};
const wl_message base_events[] = {{"ping", "u", untyped}};
const wl_message surface_requests[] = {{"destroy", "", untyped},
                                       {"get_toplevel", "n", untyped},
                                       {"get_popup", "n?oo", untyped},
                                       {"set_window_geometry", "iiii", untyped},
                                       {"ack_configure", "u", untyped}};
const wl_message surface_events[] = {{"configure", "u", untyped}};
const wl_message toplevel_events[] = {{"configure", "iia", untyped}, {"close", "", untyped}};
const wl_interface base{"xdg_wm_base", 1, 4, base_requests, 1, base_events};
const wl_interface surface{"xdg_surface", 1, 5, surface_requests, 1, surface_events};
const wl_interface toplevel{"xdg_toplevel", 1, 0, nullptr, 2, toplevel_events};
}  // namespace xdg

struct WaylandClient {
  SharedLibrary library{"libwayland-client.so.0"};
  FRAMETAP_IMPORT(library, wl_display_connect);
  FRAMETAP_IMPORT(library, wl_display_roundtrip);
  FRAMETAP_IMPORT(library, wl_proxy_marshal);
  FRAMETAP_IMPORT(library, wl_proxy_marshal_constructor_versioned);
  FRAMETAP_IMPORT(library, wl_proxy_add_dispatcher);
  FRAMETAP_IMPORT(library, wl_registry_interface);
  FRAMETAP_IMPORT(library, wl_compositor_interface);
  FRAMETAP_IMPORT(library, wl_surface_interface);

  wl_proxy* compositor = nullptr;
  wl_proxy* shell = nullptr;

  template <class... Arguments>
  wl_proxy* create(wl_proxy* parent, std::uint32_t request, const wl_interface* kind, Arguments... arguments) const {
    return wl_proxy_marshal_constructor_versioned(parent, request, kind, 1, arguments...);
  }

  wl_proxy* follow(wl_proxy* proxy) const { return wl_proxy_add_dispatcher(proxy, on_event, this, nullptr), proxy; }

  static int on_event(const void* self, void* target, std::uint32_t /*opcode*/, const wl_message* event,
                      wl_argument* arguments) {
    WaylandClient& client = *static_cast<WaylandClient*>(const_cast<void*>(self));
    auto* proxy = static_cast<wl_proxy*>(target);
    if (event == xdg::base_events) client.wl_proxy_marshal(proxy, xdg::pong, arguments[0].u);
    if (event == xdg::surface_events) client.wl_proxy_marshal(proxy, xdg::ack_configure, arguments[0].u);
    if (std::string_view(event->name) != "global") return 0;
    const auto bind = [&](const wl_interface* kind) {
      return client.create(proxy, WL_REGISTRY_BIND, kind, arguments[0].u, kind->name, 1, nullptr);
    };
    const std::string_view offered = arguments[1].s;
    if (offered == client.wl_compositor_interface->name) client.compositor = bind(client.wl_compositor_interface);
    if (offered == xdg::base.name) client.shell = client.follow(bind(&xdg::base));
    return 0;
  }
};

std::optional<NativeWindow> open_wayland_window() {
  static WaylandClient client;
  wl_display* display = client.library.is_whole() ? client.wl_display_connect(nullptr) : nullptr;
  if (display == nullptr) return std::nullopt;
  client.follow(client.create(reinterpret_cast<wl_proxy*>(display), WL_DISPLAY_GET_REGISTRY,
                              client.wl_registry_interface, nullptr));
  client.wl_display_roundtrip(display);
  if (client.compositor == nullptr || client.shell == nullptr) return std::nullopt;
  wl_proxy* surface =
      client.create(client.compositor, WL_COMPOSITOR_CREATE_SURFACE, client.wl_surface_interface, nullptr);
  wl_proxy* role = client.follow(client.create(client.shell, xdg::get_xdg_surface, &xdg::surface, nullptr, surface));
  client.create(role, xdg::get_toplevel, &xdg::toplevel, nullptr);
  client.wl_proxy_marshal(surface, WL_SURFACE_COMMIT);
  // A compositor may send the first configure event only once it is idle, which is after its first answer.
  for (int trips = 0; trips < 2; ++trips) client.wl_display_roundtrip(display);
  return NativeWindow{true, display, reinterpret_cast<std::uintptr_t>(surface)};
}

}  // namespace

bool has_wayland_display() { return is_set("WAYLAND_DISPLAY"); }
bool has_display() { return has_wayland_display() || is_set("DISPLAY"); }

NativeWindow open_window() {
  std::optional<NativeWindow> window;
  if (has_wayland_display()) window = open_wayland_window();
  if (!window && is_set("DISPLAY")) window = open_x_window();
  if (!window) throw Unable("the display cannot be reached");
  return *window;
}

void* wrap_for_egl(const NativeWindow& window) {
  const auto create =
      SharedLibrary("libwayland-egl.so.1").find<void* (*)(std::uintptr_t, int, int)>("wl_egl_window_create");
  if (create == nullptr) throw Unable("libwayland-egl is not installed");
  return create(window.handle, NativeWindow::side, NativeWindow::side);
}

}  // namespace frametap::inline workloads
