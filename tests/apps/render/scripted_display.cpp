// The EGL, GLX and DRM half of the scripted GPU. It has one display and one window.
#include <dlfcn.h>
#include <drm.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <deque>
#include <string>
#include <thread>
#include <utility>

#include "scripted_gpu.h"

using namespace scripted;

namespace {

constexpr Time first_vblank = 123'456;

const Time period = setting("DISPLAY_HZ") > 0 ? std::llround(1e9 / setting("DISPLAY_HZ")) : 0;
void* const window = reinterpret_cast<void*>(0x100);
void* const pbuffer = reinterpret_cast<void*>(0x200);

thread_local EGLint egl_error = EGL_SUCCESS;
int swap_interval = 1;
bool app_flips = false;
void (*other_swap)() = nullptr;
Time last_swap_start = 0;
Time last_done = 0;
Time last_shown = 0;
std::deque<Time> queued;
std::int64_t swaps_shown = 0;
int device[2] = {-1, -1};

/// The first vblank that comes after the GPU has finished the frame, and after the previous frame has had its turn.
Time schedule(Time done) {
  const Time earliest = std::max({done, now(), last_shown + (swap_interval - 1) * period + 1});
  last_shown = swap_interval == 0 ? earliest : first_vblank + ((earliest - first_vblank - 1) / period + 1) * period;
  queued.push_back(last_shown);
  static std::FILE* const log = std::fopen(text_setting("DISPLAY_LOG", "/dev/null"), "w");
  std::fprintf(log, "%ld %ld\n", last_swap_start, last_shown);
  return last_shown;
}

/// As with three buffers, it returns once the frame before is out of the way.
void swap() {
  if (other_swap != nullptr) return flush(), other_swap();
  last_swap_start = now();
  const Time done_before = std::exchange(last_done, flush());
  const Time shown_before = last_shown;
  if (period != 0 && !app_flips) schedule(last_done);
  static const bool has_two_buffers = setting("DISPLAY_TWO_BUFFERS") != 0;
  free_window_at(last_shown);
  wait_for_swap(std::max(done_before, app_flips ? 0 : has_two_buffers ? last_shown : shown_before));
}

unsigned get_sync_values(void* /*display*/, void* /*surface*/, std::int64_t* ust, std::int64_t* msc,
                         std::int64_t* sbc) {
  if (period == 0) {
    egl_error = EGL_BAD_ACCESS;
    return 0;
  }
  const Time time = now();
  for (; !queued.empty() && queued.front() <= time; queued.pop_front()) ++swaps_shown;
  *msc = (time - first_vblank) / period;
  *ust = (first_vblank + *msc * period) / 1000 + static_cast<Time>(setting("DISPLAY_CLOCK_OFFSET"));
  *sbc = swaps_shown;
  return 1;
}

void* look_up(const char* wanted) {
  std::string name = wanted;
  if (name == "eglGetSyncValuesCHROMIUM" || name == "glXGetSyncValuesOML")
    return reinterpret_cast<void*>(get_sync_values);
  // GLES has the query functions only with the suffix, and desktop GL only without.
  const bool is_es = std::string_view(text_setting("GPU_VERSION", "")).starts_with("OpenGL ES");
  if (name.starts_with("gl") && name[2] != 'X' && name.find("Quer") != std::string::npos) {
    if (name.ends_with("EXT") != is_es) return nullptr;
    if (is_es) name.resize(name.size() - 3);
  }
  // Through the handle, as the driver's own pointer is wanted. A profiler's dlsym would give its wrapper.
  Dl_info self{};
  dladdr(&swap_interval, &self);
  static auto* const real_dlsym = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  return (real_dlsym != nullptr ? real_dlsym : dlsym)(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name.c_str());
}

template <class Result>
Result succeed(Result result) {
  egl_error = EGL_SUCCESS;
  return result;
}

}  // namespace

void scripted::flip(std::uint64_t user_data) {
  std::thread([user_data, time = schedule(last_done)] {
    wait_until(time);
    const Time stated = setting("DISPLAY_UNTIMED_EVENTS") != 0 ? 0 : time;
    const drm_event_vblank event{{DRM_EVENT_FLIP_COMPLETE, sizeof event},
                                 user_data,
                                 static_cast<std::uint32_t>(stated / 1'000'000'000),
                                 static_cast<std::uint32_t>(stated / 1000 % 1'000'000),
                                 static_cast<std::uint32_t>(time / period),
                                 crtc};
    syscall(SYS_write, device[1], &event, sizeof event);
  }).detach();
}

void scripted::leave_flips_to_app() { app_flips = true; }

extern "C" {

EGLDisplay eglGetDisplay(EGLNativeDisplayType display_id) {
  app_flips = display_id != EGL_DEFAULT_DISPLAY;
  return &swap_interval;
}
EGLDisplay eglGetPlatformDisplay(EGLenum, void*, const EGLAttrib*) { return &swap_interval; }
EGLBoolean eglInitialize(EGLDisplay /*dpy*/, EGLint* /*major*/, EGLint* /*minor*/) { return succeed(EGL_TRUE); }
EGLBoolean eglTerminate(EGLDisplay /*dpy*/) { return succeed(EGL_TRUE); }
EGLint eglGetError() { return std::exchange(egl_error, EGL_SUCCESS); }
const char* eglQueryString(EGLDisplay /*dpy*/, EGLint /*name*/) {
  return succeed(text_setting("DISPLAY_EXTENSIONS", ""));
}
__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char* procname) {
  return succeed(reinterpret_cast<__eglMustCastToProperFunctionPointerType>(look_up(procname)));
}
EGLSurface eglCreateWindowSurface(EGLDisplay, EGLConfig, EGLNativeWindowType, const EGLint*) { return window; }
EGLSurface eglCreateStreamProducerSurfaceKHR(EGLDisplay, EGLConfig, void*, const EGLint*) { return window; }
EGLBoolean eglOutputLayerAttribEXT(EGLDisplay, void*, EGLint /*attribute*/, EGLAttrib interval) {
  return swap_interval = static_cast<int>(interval), succeed(EGL_TRUE);
}
EGLSurface eglCreatePbufferSurface(EGLDisplay, EGLConfig, const EGLint*) { return pbuffer; }
EGLBoolean eglDestroySurface(EGLDisplay /*dpy*/, EGLSurface /*surface*/) { return succeed(EGL_TRUE); }
EGLContext eglCreateContext(EGLDisplay, EGLConfig, EGLContext, const EGLint*) { return create_context(); }
EGLBoolean eglDestroyContext(EGLDisplay /*dpy*/, EGLContext ctx) { return destroy_context(ctx), succeed(EGL_TRUE); }
EGLBoolean eglMakeCurrent(EGLDisplay, EGLSurface, EGLSurface, EGLContext ctx) {
  return make_current(ctx), succeed(EGL_TRUE);
}
EGLBoolean eglSwapInterval(EGLDisplay /*dpy*/, EGLint interval) { return swap_interval = interval, succeed(EGL_TRUE); }
EGLBoolean eglSwapBuffers(EGLDisplay /*dpy*/, EGLSurface surface) {
  if (surface == window) swap();
  return succeed(EGL_TRUE);
}

void* glXGetProcAddressARB(const char* name) { return look_up(name); }
const char* glXQueryExtensionsString(void* /*display*/, int /*screen*/) {
  return text_setting("DISPLAY_EXTENSIONS", "");
}
int glXMakeCurrent(void* /*display*/, unsigned long /*drawable*/, void* context) { return make_current(context), 1; }
void glXSwapBuffers(void* /*display*/, unsigned long /*drawable*/) { swap(); }
void glXSwapIntervalEXT(void* /*display*/, unsigned long /*drawable*/, int interval) { swap_interval = interval; }

void gbm_create_device() {}
void display_replace_swap(void (*swap)()) { other_swap = swap; }

int display_open_device() { return pipe2(device, O_CLOEXEC) == 0 ? device[0] : -1; }

int ioctl(int fd, unsigned long request, ...) noexcept {
  std::va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (int result = 0; camera_ioctl(fd, request, argument, result)) return result;
  if (fd != device[0]) return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
  if (request == DRM_IOCTL_MODE_PAGE_FLIP) flip(static_cast<drm_mode_crtc_page_flip*>(argument)->user_data);
  if (auto* commit = static_cast<drm_mode_atomic*>(argument);
      request == DRM_IOCTL_MODE_ATOMIC && (commit->flags & DRM_MODE_PAGE_FLIP_EVENT) != 0) {
    flip(commit->user_data);
  }
  // On a driver with atomic mode setting, this returns once the buffer is on the screen.
  if (request == DRM_IOCTL_MODE_SETPLANE) {
    const Time shown = schedule(0);
    const timespec until{shown / 1'000'000'000, shown % 1'000'000'000};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
  }
  if (auto* state = static_cast<drm_mode_get_plane*>(argument); request == DRM_IOCTL_MODE_GETPLANE) {
    if (state->plane_id != plane) return errno = ENOENT, -1;
    state->crtc_id = crtc;
  }
  if (auto* all = static_cast<drm_mode_card_res*>(argument); request == DRM_IOCTL_MODE_GETRESOURCES) {
    if (std::exchange(all->count_crtcs, 1) > 0) *reinterpret_cast<std::uint32_t*>(all->crtc_id_ptr) = crtc;
  }
  if (auto* state = static_cast<drm_mode_crtc*>(argument);
      request == DRM_IOCTL_MODE_GETCRTC && state->crtc_id == crtc) {
    state->mode = {.clock = static_cast<std::uint32_t>(2000 * setting("DISPLAY_HZ")), .htotal = 2000, .vtotal = 1000};
  }
  return 0;
}
}
