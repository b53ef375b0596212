#include "late_commits.h"

#include <presentation-time.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wayland-client.h>
#include <wayland-egl-backend.h>

#include <cstdio>
#include <semaphore>
#include <string_view>
#include <thread>

#include "render.h"
#include "scripted_gpu.h"
#include "windows.h"
// After the headers that have EGL's own.
#include <EGL/eglext.h>

namespace {

wl_display* connection = nullptr;
wl_shm* memory = nullptr;
wp_presentation* presentation = nullptr;
clockid_t compositors_clock = CLOCK_MONOTONIC;
scripted::Time swap_start = 0;
std::binary_semaphore swapped{0};
std::binary_semaphore committed{1};
bool awaits_frame_callback = false;

scripted::Time compositors_time() {
  timespec time{};
  clock_gettime(compositors_clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void bind_globals() {
  static const wp_presentation_listener on_clock{
      [](void*, wp_presentation*, std::uint32_t clock) { compositors_clock = static_cast<clockid_t>(clock); }};
  static const wl_registry_listener on_global{
      [](void*, wl_registry* registry, std::uint32_t name, const char* interface, std::uint32_t) {
        const std::string_view kind = interface;
        if (kind == "wl_shm") memory = static_cast<wl_shm*>(wl_registry_bind(registry, name, &wl_shm_interface, 1));
        if (kind != "wp_presentation") return;
        presentation = static_cast<wp_presentation*>(wl_registry_bind(registry, name, &wp_presentation_interface, 1));
        wp_presentation_add_listener(presentation, &on_clock, nullptr);
      },
      [](void*, wl_registry*, std::uint32_t) {}};
  wl_registry_add_listener(wl_display_get_registry(connection), &on_global, nullptr);
  wl_display_roundtrip(connection);
  wl_display_roundtrip(connection);
}

wl_buffer* make_buffer() {
  constexpr int bytes = 4 * window_side * window_side;
  const int file = memfd_create("picture", MFD_CLOEXEC);
  if (ftruncate(file, bytes) != 0) return nullptr;
  return wl_shm_pool_create_buffer(wl_shm_create_pool(memory, file, bytes), 0, window_side, window_side,
                                   4 * window_side, WL_SHM_FORMAT_XRGB8888);
}

void commit(wl_buffer* buffer) {
  static const wl_callback_listener on_frame{[](void*, wl_callback*, std::uint32_t) { awaits_frame_callback = false; }};
  static const wp_presentation_feedback_listener on_feedback{
      [](void*, struct wp_presentation_feedback*, wl_output*) {},
      [](void* start, struct wp_presentation_feedback*, std::uint32_t, std::uint32_t seconds, std::uint32_t nanoseconds,
         std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t) {
        static std::FILE* const log = std::fopen(scripted::text_setting("DISPLAY_LOG", "/dev/null"), "w");
        std::fprintf(log, "%ld %ld\n", reinterpret_cast<scripted::Time>(start), seconds * 1'000'000'000L + nanoseconds);
      },
      [](void*, struct wp_presentation_feedback*) {}};
  wl_surface* surface = wayland_surface();
  awaits_frame_callback = true;
  wl_callback_add_listener(wl_surface_frame(surface), &on_frame, nullptr);
  wp_presentation_feedback_add_listener(wp_presentation_feedback(presentation, surface), &on_feedback,
                                        reinterpret_cast<void*>(swap_start));
  wl_surface_attach(surface, buffer, 0, 0);
  wl_surface_damage(surface, 0, 0, window_side, window_side);
  wl_surface_commit(surface);
  wl_display_flush(connection);
}

void swap_window() {
  const scripted::Time start = compositors_time();
  committed.acquire();
  while (awaits_frame_callback && wl_display_dispatch(connection) >= 0) {
  }
  swap_start = start;
  swapped.release();
}

}  // namespace

void open_late_committing_window(long delay) {
  const NativeWindow native = open_wayland_window();
  connection = static_cast<wl_display*>(native.display);
  egl.display = eglGetPlatformDisplay(EGL_PLATFORM_WAYLAND_KHR, connection, nullptr);
  eglInitialize(egl.display, nullptr, nullptr);
  bind_globals();
  reinterpret_cast<wl_egl_window*>(native.window)->destroy_window_callback = [](void*) {};
  egl.surface = eglCreateWindowSurface(egl.display, nullptr, native.window, nullptr);
  use_context(1);
  display_replace_swap(swap_window);
  std::thread([delay, buffer = make_buffer()] {
    for (;; committed.release()) {
      swapped.acquire();
      usleep(static_cast<useconds_t>(delay));
      commit(buffer);
    }
  }).detach();
}
