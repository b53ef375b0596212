#include "system/x_window.h"

#include <X11/Xauth.h>
#include <poll.h>
#include <xcb/present.h>
#include <xcb/randr.h>
#include <xcb/xcb.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <span>

#include <sys/stat.h>
#include <unistd.h>
#include <filesystem>
#include <functional>
#include "base/error.h"
#include "base/text.h"
#include "system/local_socket.h"
#include "system/shared_library.h"

namespace frametap::inline system {
namespace {

struct Libraries {
  SharedLibrary core{"libxcb.so.1"};
  FRAMETAP_IMPORT(core, xcb_connect_to_display_with_auth_info);
  FRAMETAP_IMPORT(core, xcb_connect_to_fd);
  FRAMETAP_IMPORT(core, xcb_connection_has_error);
  FRAMETAP_IMPORT(core, xcb_disconnect);
  FRAMETAP_IMPORT(core, xcb_generate_id);
  FRAMETAP_IMPORT(core, xcb_get_extension_data);
  FRAMETAP_IMPORT(core, xcb_get_file_descriptor);
  FRAMETAP_IMPORT(core, xcb_poll_for_event);
  FRAMETAP_IMPORT(core, xcb_request_check);
  FRAMETAP_IMPORT(core, xcb_change_window_attributes);
  FRAMETAP_IMPORT(core, xcb_get_geometry);
  FRAMETAP_IMPORT(core, xcb_get_geometry_reply);
  FRAMETAP_IMPORT(core, xcb_translate_coordinates);
  FRAMETAP_IMPORT(core, xcb_translate_coordinates_reply);

  SharedLibrary authority{"libXau.so.6"};
  FRAMETAP_IMPORT(authority, XauReadAuth);
  FRAMETAP_IMPORT(authority, XauDisposeAuth);

  SharedLibrary present{"libxcb-present.so.0"};
  FRAMETAP_IMPORT(present, xcb_present_id);
  FRAMETAP_IMPORT(present, xcb_present_select_input_checked);

  SharedLibrary randr{"libxcb-randr.so.0"};
  FRAMETAP_IMPORT(randr, xcb_randr_id);
  FRAMETAP_IMPORT(randr, xcb_randr_query_version);
  FRAMETAP_IMPORT(randr, xcb_randr_query_version_reply);
  FRAMETAP_IMPORT(randr, xcb_randr_get_screen_resources_current);
  FRAMETAP_IMPORT(randr, xcb_randr_get_screen_resources_current_reply);
  FRAMETAP_IMPORT(randr, xcb_randr_get_screen_resources_current_crtcs);
  FRAMETAP_IMPORT(randr, xcb_randr_get_screen_resources_current_modes);
  FRAMETAP_IMPORT(randr, xcb_randr_get_crtc_info);
  FRAMETAP_IMPORT(randr, xcb_randr_get_crtc_info_reply);
};

const Libraries& x() {
  static const Libraries libraries;
  return libraries;
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
std::unique_ptr<T, Free> owned(T* reply) {
  return std::unique_ptr<T, Free>(reply);
}

std::string number_of(const std::string& display) {
  const std::string after_colon = display.substr(display.rfind(':') + 1);
  return after_colon.substr(0, after_colon.find('.'));
}

std::string own_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The cookie for a display, from a file other than the one that libxcb would read.
std::string read_cookie(const std::string& display, Descriptor authority) {
  const std::string number = number_of(display);
  std::FILE* file = x().authority.is_whole() ? fdopen(authority.release(), "rb") : nullptr;
  if (file == nullptr) return "";
  std::string cookie;
  while (Xauth* entry = x().XauReadAuth(file)) {
    const bool fits = entry->number_length == 0 || std::string_view(entry->number, entry->number_length) == number;
    if (fits && cookie.empty() && std::string_view(entry->name, entry->name_length) == "MIT-MAGIC-COOKIE-1") {
      cookie.assign(entry->data, entry->data_length);
    }
    x().XauDisposeAuth(entry);
  }
  std::fclose(file);
  return cookie;
}

xcb_connection_t* with_cookie(std::string cookie, const std::function<xcb_connection_t*(xcb_auth_info_t*)>& connect) {
  std::string method = "MIT-MAGIC-COOKIE-1";
  xcb_auth_info_t info{static_cast<int>(method.size()), method.data(), static_cast<int>(cookie.size()), cookie.data()};
  return connect(cookie.empty() ? nullptr : &info);
}

/// For a display or a file that the app chose, which may have fewer rights than root. The server must be on this
/// machine, and is shown a cookie only if its own user could have read that.
xcb_connection_t* connect_as_root(const std::string& display, const std::string& authority) {
  const std::optional<std::int64_t> number = parse_integer(number_of(display));
  if (!number || !(display.starts_with(':') || display.starts_with("unix:")))
    fail("root contacts the X server at {} only if frametap's own DISPLAY and XAUTHORITY name it", display);
  const std::string path = fmt::format("/tmp/.X11-unix/X{}", *number);
  std::optional<LocalConnection> server = connect_locally('\0' + path);
  if (std::error_code error; !server && !std::filesystem::is_symlink(path, error)) server = connect_locally(path);
  if (!server) fail("the X server at {} cannot be reached", display);
  Descriptor file = open_regular_file(authority.empty() ? own_variable("HOME") + "/.Xauthority" : authority);
  struct stat status {};
  const bool may_be_shown = fstat(file.get(), &status) == 0 && (server->peer == 0 || server->peer == status.st_uid);
  return with_cookie(may_be_shown ? read_cookie(display, std::move(file)) : "",
                     [&](xcb_auth_info_t* cookie) { return x().xcb_connect_to_fd(server->socket.release(), cookie); });
}

xcb_connection_t* connect(const std::string& display, const std::string& authority) {
  const std::string own_authority = own_variable("XAUTHORITY");
  const bool is_usual = authority.empty() || authority == own_authority;
  if (geteuid() == 0 && !(is_usual && display == own_variable("DISPLAY")))
    return connect_as_root(display, is_usual ? own_authority : authority);
  return with_cookie(is_usual ? "" : read_cookie(display, open_regular_file(authority)), [&](xcb_auth_info_t* cookie) {
    // libXau builds the usual file's name in a static buffer, which it may also free.
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    return x().xcb_connect_to_display_with_auth_info(display.c_str(), cookie, nullptr);
  });
}

/// libxcb takes a server's word for how much it has sent.
template <class Reply>
bool holds(const Reply& reply, std::size_t further_bytes = 0) {
  return sizeof reply + further_bytes <= 32 + std::size_t{4} * reply.length;
}

Nanoseconds period_of(const xcb_randr_mode_info_t& mode) {
  if (mode.dot_clock == 0) return {};
  std::int64_t period = std::int64_t{mode.htotal} * mode.vtotal * 1'000'000'000 / mode.dot_clock;
  if ((mode.mode_flags & XCB_RANDR_MODE_FLAG_INTERLACE) != 0) period /= 2;
  if ((mode.mode_flags & XCB_RANDR_MODE_FLAG_DOUBLE_SCAN) != 0) period *= 2;
  return Nanoseconds(period);
}

}  // namespace

XWindow::XWindow(const std::string& display, const std::string& authority, std::uint32_t window) : window_(window) {
  if (!x().core.is_whole()) fail("libxcb is not installed");
  if (display.empty()) fail("the X display has no name");
  connection_.reset(connect(display, authority), x().xcb_disconnect);
  xcb_connection_t* c = connection_.get();
  if (x().xcb_connection_has_error(c) != 0) fail("the X server at {} cannot be reached", display);
  // Each client has a mask of its own, so the app gets no event that it did not ask for.
  const std::uint32_t mask = XCB_EVENT_MASK_STRUCTURE_NOTIFY;
  x().xcb_change_window_attributes(c, window, XCB_CW_EVENT_MASK, &mask);
  const auto geometry = owned(x().xcb_get_geometry_reply(c, x().xcb_get_geometry(c, window), nullptr));
  if (!geometry) fail("the window was gone before the X server could be asked");
  root_ = geometry->root;
}

bool XWindow::listen_for_presents() {
  xcb_connection_t* c = connection_.get();
  const auto* extension = x().present.is_whole() ? x().xcb_get_extension_data(c, x().xcb_present_id) : nullptr;
  if (extension == nullptr || extension->present == 0) return false;
  present_opcode_ = extension->major_opcode;
  const xcb_void_cookie_t request =
      x().xcb_present_select_input_checked(c, x().xcb_generate_id(c), window_, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
  return !owned(x().xcb_request_check(c, request));
}

std::optional<Nanoseconds> XWindow::refresh_period() {
  xcb_connection_t* c = connection_.get();
  const auto* extension = x().randr.is_whole() ? x().xcb_get_extension_data(c, x().xcb_randr_id) : nullptr;
  if (extension == nullptr || extension->present == 0) return std::nullopt;
  owned(x().xcb_randr_query_version_reply(c, x().xcb_randr_query_version(c, 1, 3), nullptr));
  const auto size = owned(x().xcb_get_geometry_reply(c, x().xcb_get_geometry(c, window_), nullptr));
  const auto corner =
      owned(x().xcb_translate_coordinates_reply(c, x().xcb_translate_coordinates(c, window_, root_, 0, 0), nullptr));
  // The "current" form does not probe the outputs, which would freeze the screen.
  const auto screen = owned(x().xcb_randr_get_screen_resources_current_reply(
      c, x().xcb_randr_get_screen_resources_current(c, root_), nullptr));
  if (!screen || !holds(*screen, (std::size_t{screen->num_crtcs} + screen->num_outputs) * sizeof(xcb_randr_crtc_t) +
                                     screen->num_modes * sizeof(xcb_randr_mode_info_t)))
    return std::nullopt;
  const int centre_x = size && corner ? corner->dst_x + size->width / 2 : 0;
  const int centre_y = size && corner ? corner->dst_y + size->height / 2 : 0;

  std::optional<Nanoseconds> period;
  const std::span modes(x().xcb_randr_get_screen_resources_current_modes(screen.get()), screen->num_modes);
  for (const xcb_randr_crtc_t id :
       std::span(x().xcb_randr_get_screen_resources_current_crtcs(screen.get()), screen->num_crtcs)) {
    const auto crtc = owned(
        x().xcb_randr_get_crtc_info_reply(c, x().xcb_randr_get_crtc_info(c, id, screen->config_timestamp), nullptr));
    if (!crtc) continue;
    const bool has_window = centre_x >= crtc->x && centre_x < crtc->x + crtc->width && centre_y >= crtc->y &&
                            centre_y < crtc->y + crtc->height;
    for (const xcb_randr_mode_info_t& mode : modes) {
      if (mode.id == crtc->mode && (has_window || !period)) period = period_of(mode);
    }
  }
  return period;
}

XWindow::News XWindow::wait_for_news(int milliseconds) {
  xcb_connection_t* c = connection_.get();
  News news;
  auto event = owned(x().xcb_poll_for_event(c));
  if (pollfd socket{x().xcb_get_file_descriptor(c), POLLIN, 0}; !event && poll(&socket, 1, milliseconds) > 0) {
    event = owned(x().xcb_poll_for_event(c));
  }
  for (; event; event = owned(x().xcb_poll_for_event(c))) {
    const int type = event->response_type & 0x7F;
    news.has_moved = news.has_moved || type == XCB_CONFIGURE_NOTIFY;
    news.is_gone = news.is_gone || type == XCB_DESTROY_NOTIFY;
    const auto* done = reinterpret_cast<const xcb_present_complete_notify_event_t*>(event.get());
    if (type == XCB_GE_GENERIC && done->extension == present_opcode_ && done->length >= 2 &&
        done->event_type == XCB_PRESENT_COMPLETE_NOTIFY && done->kind == XCB_PRESENT_COMPLETE_KIND_PIXMAP) {
      news.completions.push_back({done->serial, std::chrono::microseconds(done->ust % (std::uint64_t{1} << 52)),
                                  done->msc, done->mode == XCB_PRESENT_COMPLETE_MODE_SKIP});
    }
  }
  news.is_gone = news.is_gone || x().xcb_connection_has_error(c) != 0;
  return news;
}

}  // namespace frametap::inline system
