#include "recorder/display/egl_window.h"

#include <wayland-egl-backend.h>

#include "recorder/core/memory.h"

namespace frametap::recorder {
namespace {

using Callback = void (*)(void*);

/// The window has one callback for its destruction, which is the driver's. Ours takes its place and calls it.
constinit std::atomic<Callback> drivers_callback{nullptr};

void on_destruction(void* drivers_data) {
  for (Surface& surface : all_surfaces()) {
    if (surface.platform == wire::Platform::wayland && surface.window_owner == drivers_data) surface.window = 0;
  }
  drivers_callback.load()(drivers_data);
}

}  // namespace

void follow_egl_window(Surface& surface, Word egl_window) {
  // Before version 3 there is no callback, and the frames of such a window are not asked about.
  const Word version = peek(egl_window);
  if (version < 3 || version > 4096 || peek(egl_window + offsetof(wl_egl_window, surface)) == 0) return;
  auto& window = *reinterpret_cast<wl_egl_window*>(egl_window);
  Callback known = nullptr;
  const Callback callback = window.destroy_window_callback;
  if (callback != on_destruction) {
    if (callback == nullptr || (!drivers_callback.compare_exchange_strong(known, callback) && known != callback))
      return;
    window.destroy_window_callback = on_destruction;
  }
  surface.window_owner = window.driver_private;
  surface.window = reinterpret_cast<Word>(window.surface);
}

}  // namespace frametap::recorder
