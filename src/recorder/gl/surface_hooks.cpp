#include "recorder/gl/surface_hooks.h"

#include <utility>
#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/display/egl_window.h"
#include "recorder/display/native.h"
#include "recorder/display/page_flips.h"
#include "recorder/display/scanouts.h"
#include "recorder/display/surfaces.h"
#include "recorder/display/wayland.h"
#include "recorder/gl/contexts.h"
#include "recorder/gl/driver.h"
#include "recorder/gl/sync_control.h"

namespace frametap::recorder {
namespace {

using wire::Hook;
using wire::Platform;

struct EglDisplay {
  std::atomic<Word> handle;
  Platform platform;
  Word native;  ///< 0 for XCB, whose connection says nothing of its display.
};
constinit EglDisplay displays[32]{};

EglDisplay* find_display(Word handle) {
  for (EglDisplay& display : displays) {
    Word found = display.handle.load();
    if (found == handle || (found == 0 && (display.handle.compare_exchange_strong(found, handle) || found == handle))) {
      return &display;
    }
  }
  return nullptr;
}

/// The wl_display behind an EGLDisplay, if its frames are to be timed. Otherwise 0.
Word wayland_display(Word handle) {
  const EglDisplay* display = recording.settings.time_display != 0 ? find_display(handle) : nullptr;
  return display != nullptr && display->platform == Platform::wayland ? display->native : 0;
}

void note_display(const HookedCall& call, Word handle) {
  EglDisplay* display = find_display(handle);
  if (display == nullptr) return;
  display->native = call.subject();
  if (call.hook() == Hook::get_display) {
    display->platform = guess_platform(call.subject());
    return;
  }
  constexpr std::uint32_t x11 = 0x31D5, gbm = 0x31D7, wayland = 0x31D8, xcb = 0x31DC;
  const auto platform = static_cast<std::uint32_t>(call.arguments[0]);
  display->platform = platform == x11 || platform == xcb ? Platform::x11 : Platform::unknown;
  if (platform == gbm) display->platform = Platform::gbm;
  if (platform == wayland) display->platform = Platform::wayland;
  if (platform == xcb) display->native = 0;
}

void announce(Surface& surface, Word x_display) {
  if (surface.was_announced.exchange(true)) return;
  announce_surface(surface.identity.load(), surface.platform, surface.window.load(), x_display);
}

bool can_be_x_window(Word handle) { return handle != 0 && handle >> 29 == 0 && may_use_x11(); }

void note_egl_window(const HookedCall& call, Surface& surface) {
  const EglDisplay* display = find_display(call.arguments[0]);
  if (display == nullptr) return;
  const Word window = call.subject();
  surface.platform = display->platform;
  if (surface.platform == Platform::gbm) set_kms_client(KmsClient::gbm);
  if (surface.platform == Platform::wayland) {
    surface.display = call.arguments[0];
    if (const Word wayland = wayland_display(call.arguments[0])) {
      follow_egl_window(surface, window);
      open_wayland_feedback(wayland, WaylandUser::egl);
    }
  } else if (surface.platform != Platform::gbm) {
    // The platform's own function takes a pointer to the window, of 32 bits under XCB.
    surface.window = window;
    if (call.hook() == Hook::create_platform_window) {
      surface.window = is_readable(window - window % 8) ? *reinterpret_cast<const std::uint32_t*>(window) : 0;
    }
    surface.platform = can_be_x_window(surface.window) ? Platform::x11 : Platform::unknown;
  }
  announce(surface, display->native);
}

void note_new_surface(const HookedCall& call, Word handle) {
  Surface* surface = renew_surface(handle);
  if (surface == nullptr) return;
  if (call.hook() == Hook::create_window || call.hook() == Hook::create_platform_window)
    note_egl_window(call, *surface);
  if (call.hook() == Hook::create_offscreen) surface->platform = Platform::offscreen;
  if (call.hook() == Hook::create_glx_window && can_be_x_window(call.subject())) {
    surface->platform = Platform::x11;
    surface->window = call.subject();
  }
  announce(*surface, call.arguments[0]);
}

/// GLX draws into plain X windows too, which no graphics call creates.
Surface* meet_surface(const HookedCall& call, Word display, Word handle) {
  Surface* surface = find_surface(handle);
  if (surface == nullptr || surface->was_announced.load()) return surface;
  const OwnWork work;
  if (!is_egl(call.id) && can_be_x_window(handle)) {
    surface->platform = Platform::x11;
    surface->window = handle;
  }
  announce(*surface, display);
  return surface;
}

void set_swap_interval(Surface& surface, std::optional<std::int64_t> asked) {
  surface.has_swap_interval = true;
  const std::int64_t interval = swap_interval_in_force(asked);
  if (std::exchange(surface.swap_interval, interval) != interval)
    store_note(now(), wire::SwapInterval{surface.identity.load(), interval});
}

void note_swap_interval(const HookedCall& call, Word result) {
  const bool names_surface = call.hook() == Hook::swap_interval_of;
  // EGL returns true for success, and the two older GLX extensions 0.
  if (!names_surface && (current_context == nullptr || is_true(result) != is_egl(call.id))) return;
  Surface* surface = names_surface ? meet_surface(call, call.arguments[0], call.arguments[1])
                                   : meet_surface(call, current_context->display, current_context->draw_surface);
  std::int64_t interval = static_cast<std::int32_t>(call.subject32());
  // In GLX, a negative interval lets late frames tear. EGL raises it to the lowest that it has.
  if (interval < 0) interval = is_egl(call.id) ? 0 : -interval;
  if (surface != nullptr) set_swap_interval(*surface, interval);
}

/// The app may disconnect at any time after this, without a word to EGL.
void close_display(Word handle) {
  const Word wayland = wayland_display(handle);
  if (wayland == 0) return;
  const OwnWork work;
  close_wayland_feedback(wayland, WaylandUser::egl);
  for (Surface& surface : all_surfaces()) {
    if (surface.platform == Platform::wayland && surface.display == handle) surface.window = 0;
  }
}

void after_present(const HookedCall& call, Surface& surface) {
  const std::int64_t frame = ++surface.presents;
  if (recording.settings.time_display == 0 || surface.platform == Platform::offscreen) return;
  if (surface.platform == Platform::gbm) return offer_for_page_flip(surface.identity.load(), frame);
  if (surface.platform != Platform::wayland) {
    // The extensions need a current context.
    if (current_context != nullptr) report_sync_values(call, surface);
  } else if (const Word wayland = wayland_display(call.arguments[0])) {
    const OwnWork work;
    collect_wayland_feedback(wayland, surface.window, surface.identity.load(), frame);
  }
}

}  // namespace

bool surface_before_call(const HookedCall& call) {
  if (const Word wayland = call.hook() == Hook::initialize ? wayland_display(call.subject()) : 0) {
    const OwnWork work;
    open_wayland_feedback(wayland, WaylandUser::egl);
  }
  if (call.hook() == Hook::terminate) close_display(call.subject());
  if (Surface* destroyed = call.hook() == Hook::destroy_surface ? find_surface(call.subject()) : nullptr)
    destroyed->window = 0;
  Surface* surface = call.has(wire::trait::present) ? meet_surface(call, call.arguments[0], call.subject()) : nullptr;
  if (surface == nullptr) return true;
  // Without a window system, it is the app that waits for the display.
  if (!surface->has_swap_interval && (surface->platform == Platform::x11 || surface->platform == Platform::wayland))
    set_swap_interval(*surface, std::nullopt);
  const Word wayland = surface->platform == Platform::wayland ? wayland_display(call.arguments[0]) : 0;
  if (wayland != 0 && surface->window != 0) {
    const OwnWork work;
    request_wayland_feedback(wayland, surface->window, surface->identity.load(), surface->presents.load() + 1);
  }
  return surface->platform != Platform::offscreen;
}

void surface_after_call(const HookedCall& call, Word result) {
  const Hook hook = call.hook();
  if (has_presented(call, result)) {
    if (Surface* surface = find_surface(call.subject())) after_present(call, *surface);
  } else if (hook == Hook::initialize && !is_true(result)) {
    close_display(call.subject());
  } else if (hook == Hook::make_current && is_true(result)) {
    meet_surface(call, call.arguments[0], call.arguments[1]);
  } else if (hook == Hook::swap_interval || hook == Hook::swap_interval_of) {
    note_swap_interval(call, result);
  } else if ((hook == Hook::get_display || hook == Hook::get_platform_display) && result != 0) {
    const OwnWork work;
    note_display(call, result);
  } else if (hook >= Hook::create_window && hook <= Hook::create_surface && result != 0) {
    const OwnWork work;
    note_new_surface(call, result);
  }
}

std::uint64_t presented_surface(const HookedCall& present) {
  return identity_of(find_surface(present.subject()), present.subject());
}

}  // namespace frametap::recorder
