#include "system/wayland_output.h"

#include <wayland-client.h>

#include <set>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>
#include "base/error.h"
#include "base/file.h"
#include "system/local_socket.h"
#include "system/shared_library.h"

namespace frametap::inline system {
namespace {

struct Survey {
  SharedLibrary library{"libwayland-client.so.0"};
  FRAMETAP_IMPORT(library, wl_display_connect_to_fd);
  FRAMETAP_IMPORT(library, wl_display_disconnect);
  FRAMETAP_IMPORT(library, wl_display_roundtrip);
  FRAMETAP_IMPORT(library, wl_proxy_marshal_constructor_versioned);
  FRAMETAP_IMPORT(library, wl_proxy_add_dispatcher);
  FRAMETAP_IMPORT(library, wl_proxy_destroy);
  FRAMETAP_IMPORT(library, wl_registry_interface);
  FRAMETAP_IMPORT(library, wl_output_interface);

  std::vector<wl_proxy*> proxies;
  std::set<std::int32_t> millihertz;

  void follow(wl_proxy* proxy) {
    if (proxy == nullptr) return;
    proxies.push_back(proxy);
    wl_proxy_add_dispatcher(proxy, on_event, this, nullptr);
  }

  static int on_event(const void* self, void* target, std::uint32_t /*opcode*/, const wl_message* event,
                      wl_argument* arguments) {
    Survey& survey = *static_cast<Survey*>(const_cast<void*>(self));
    const std::string_view name = event->name;
    if (name == "global" && std::string_view(arguments[1].s) == "wl_output") {
      survey.follow(survey.wl_proxy_marshal_constructor_versioned(static_cast<wl_proxy*>(target), WL_REGISTRY_BIND,
                                                                  survey.wl_output_interface, 1, arguments[0].u,
                                                                  "wl_output", 1, nullptr));
    }
    if (name == "mode" && (arguments[0].u & WL_OUTPUT_MODE_CURRENT) != 0) survey.millihertz.insert(arguments[3].i);
    return 0;
  }
};

/// Not wl_display_connect, which would take the descriptor in WAYLAND_SOCKET that is meant for the app.
Descriptor connect_to(const std::string& path) {
  // The app chose the path, and root could reach any service with it. A compositor keeps a lock file by its socket.
  const bool is_root = geteuid() == 0;
  struct stat lock {};
  const bool has_lock = lstat((path + ".lock").c_str(), &lock) == 0 && S_ISREG(lock.st_mode);
  std::optional<LocalConnection> link = has_lock || !is_root ? connect_locally(path) : std::nullopt;
  if (!link || (is_root && link->peer != lock.st_uid)) fail("the compositor at {} cannot be reached", path);
  return std::move(link->socket);
}

}  // namespace

std::optional<Nanoseconds> wayland_refresh_period(const std::string& socket) {
  Survey survey;
  if (!survey.library.is_whole()) fail("libwayland-client is not installed");
  wl_display* display = survey.wl_display_connect_to_fd(connect_to(socket).release());
  if (display == nullptr) fail("the compositor at {} cannot be reached", socket);
  survey.follow(survey.wl_proxy_marshal_constructor_versioned(
      reinterpret_cast<wl_proxy*>(display), WL_DISPLAY_GET_REGISTRY, survey.wl_registry_interface, 1, nullptr));
  // One for the list of outputs, and one for their modes.
  survey.wl_display_roundtrip(display);
  survey.wl_display_roundtrip(display);
  for (wl_proxy* proxy : survey.proxies) survey.wl_proxy_destroy(proxy);
  survey.wl_display_disconnect(display);
  if (survey.millihertz.size() != 1) return std::nullopt;
  const std::int64_t rate = *survey.millihertz.begin();
  return Nanoseconds(rate > 0 ? 1'000'000'000'000 / rate : 0);
}

}  // namespace frametap::inline system
