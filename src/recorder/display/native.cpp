#include "recorder/display/native.h"

#include <X11/Xlib.h>
#include <unistd.h>

#include <type_traits>

#include "recorder/core/memory.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

using XDisplayFields = std::remove_pointer_t<_XPrivDisplay>;

/// Empty if the text cannot be read.
template <std::size_t Size>
void peek_text(char (&to)[Size], Word address) {
  for (std::size_t i = 0; i + 1 < Size; ++i) {
    const Word at = address + i;
    if ((i == 0 || at % 8 == 0) && !is_readable(at - at % 8)) break;
    to[i] = *reinterpret_cast<const char*>(at);
    if (to[i] == '\0') return;
  }
  to[0] = '\0';
}

const char* variable(const char* name, const char* otherwise = "") {
  const char* value = find_variable(environ, name);
  return value != nullptr ? value : otherwise;
}

}  // namespace

wire::Platform guess_platform(Word native_display) {
  // A Wayland object starts with its interface, which starts with its name. A GBM device starts with its constructor.
  const Word first = peek(native_display);
  char name[16];
  peek_text(name, peek(first));
  if (compare(name, "wl_display") == 0) return wire::Platform::wayland;
  const auto* code = reinterpret_cast<const void*>(first);
  const bool is_gbm = first != 0 && module_with_code_at(code).definition("gbm_create_device") == code;
  return is_gbm ? wire::Platform::gbm : wire::Platform::unknown;
}

bool may_use_x11() {
  return find_module([](const Module& module) { return after_prefix(base_name(module.path), "libxcb.so") != nullptr; })
      .exists();
}

void announce_surface(std::uint64_t identity, wire::Platform platform, Word window, Word x_display) {
  wire::SurfaceNote note{identity, 0, platform};
  if (platform == wire::Platform::x11) {
    note.x_window = static_cast<std::uint32_t>(window);
    if (x_display != 0) peek_text(note.display, peek(x_display + offsetof(XDisplayFields, display_name)));
    if (find_text(note.display, ":") == nullptr) copy_text(note.display, variable("DISPLAY"));
    copy_text(note.authority, variable("XAUTHORITY"));
  } else if (platform == wire::Platform::wayland) {
    copy_text(note.display, variable("WAYLAND_DISPLAY", "wayland-0"));
    copy_text(note.authority, variable("XDG_RUNTIME_DIR"));
  }
  store_note(now(), note);
}

int default_screen(Word x_display) {
  return static_cast<int>(peek(x_display + offsetof(XDisplayFields, default_screen)));
}

}  // namespace frametap::recorder
