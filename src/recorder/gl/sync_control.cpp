#include "recorder/gl/sync_control.h"

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/display/native.h"
#include "recorder/gl/driver.h"

namespace frametap::recorder {
namespace {

constexpr int egl_extensions = 0x3055;

using GetSyncValues = unsigned(Word display, Word surface, std::int64_t*, std::int64_t*, std::int64_t*);

/// An EGL call of ours that fails must not leave its error where the app's present left none.
void clear_egl_error(const HookedCall& present) {
  int (*get_error)() = nullptr;
  if (is_egl(present.id) && DriverLookup(present.id, present.target).find(get_error, "eglGetError")) get_error();
}

GetSyncValues* find_function(const HookedCall& present) {
  const DriverLookup lookup(present.id, present.target);
  const Word display = present.arguments[0];
  const char* (*list_extensions)(Word, int) = nullptr;
  GetSyncValues* function = nullptr;
  // A lookup never fails under libglvnd, and the client's own list has what the server may lack.
  if (is_egl(present.id)) {
    if (lookup.find(list_extensions, "eglQueryString") &&
        has_word(list_extensions(display, egl_extensions), "EGL_CHROMIUM_sync_control")) {
      lookup.find(function, "eglGetSyncValuesCHROMIUM");
    }
  } else if (lookup.find(list_extensions, "glXQueryExtensionsString") &&
             has_word(list_extensions(display, default_screen(display)), "GLX_OML_sync_control")) {
    lookup.find(function, "glXGetSyncValuesOML");
  }
  return function;
}

}  // namespace

void report_sync_values(const HookedCall& present, Surface& surface) {
  if (surface.was_asked_for_sync_values && surface.get_sync_values == nullptr) return;
  // Mesa answers with a round trip to the X server, which the collector's listener makes needless.
  if (surface.platform == wire::Platform::x11 && recording.header->hears_x_presents.load() != 0) return;
  const OwnWork work;
  if (!surface.was_asked_for_sync_values) {
    surface.was_asked_for_sync_values = true;
    surface.get_sync_values = reinterpret_cast<void*>(find_function(present));
  }
  wire::SyncValues values{surface.identity.load(), 0, 0, 0, is_egl(present.id) ? 1U : 0U};
  auto* get = reinterpret_cast<GetSyncValues*>(surface.get_sync_values);
  if (get != nullptr &&
      get(present.arguments[0], present.subject(), &values.vblank_time, &values.vblanks, &values.swaps) != 0) {
    return store_note(now(), values);
  }
  surface.get_sync_values = nullptr;
  clear_egl_error(present);
}

}  // namespace frametap::recorder
