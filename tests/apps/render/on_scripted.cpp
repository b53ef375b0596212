// The renderer on the scripted GPU. A script starts with window, pbuffer, glx or gbm. Numbers are microseconds.
#include <drm.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "jetson.h"
#include "late_commits.h"
#include "render.h"
#include "scripted_gpu.h"

namespace {

constexpr unsigned long glx_window = 0x400001;
int glx_display = 0;

void open_egl(void* native, bool wants_window) {
  egl.display = eglGetDisplay(native);
  eglInitialize(egl.display, nullptr, nullptr);
  egl.surface = wants_window ? eglCreateWindowSurface(egl.display, nullptr, {}, nullptr)
                             : eglCreatePbufferSurface(egl.display, nullptr, nullptr);
  use_context(1);
}

void open_gbm() {
  static void (*gbm_device)() = gbm_create_device;
  open_egl(static_cast<void*>(&gbm_device), true);
}

void flip() {
  drm_mode_crtc_page_flip request{42, 1, DRM_MODE_PAGE_FLIP_EVENT, 0, 7};
  ioctl(drm_device(), DRM_IOCTL_MODE_PAGE_FLIP, &request);
  wait_for_flip();
}

void flip_atomically() {
  drm_mode_atomic request{.flags = DRM_MODE_PAGE_FLIP_EVENT | DRM_MODE_ATOMIC_NONBLOCK, .user_data = 7};
  ioctl(drm_device(), DRM_IOCTL_MODE_ATOMIC, &request);
  wait_for_flip();
}

void print_query(long name) {
  GLuint64 value = 0;
  glGetQueryObjectui64v(static_cast<GLuint>(name), GL_QUERY_RESULT, &value);
  std::printf("query %lu\n", value);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  Steps steps = common_steps();
  steps.plain.insert({
      {"window", [] { open_egl(nullptr, true); }},
      {"pbuffer", [] { open_egl(nullptr, false); }},
      {"gbm", open_gbm},
      {"flip", flip},
      {"flip-atomically", flip_atomically},
      {"glx", [] { glXMakeCurrent(&glx_display, glx_window, scripted::create_context()); }},
      {"glx-swap", [] { glXSwapBuffers(&glx_display, glx_window); }},
      {"map-to-write", [] { glMapBufferRange(GL_ARRAY_BUFFER, 0, 1, GL_MAP_WRITE_BIT); }},
      {"map-to-read", [] { glMapBufferRange(GL_ARRAY_BUFFER, 0, 1, GL_MAP_READ_BIT); }},
      {"hidden-flush", scripted::flush},
      {"lose-context", gpu_lose_context},
      {"timestamps", [] { std::printf("%ld\n", gpu_timestamp_count()); }},
      {"stalls", [] { std::printf("%ld\n", gpu_stall_count()); }},
      {"clock", [] { std::printf("%ld\n", scripted::now()); }},
      {"viewport", [] { glViewport(0, 0, 1, 1); }},
      {"forced-flushes", [] { std::printf("%ld\n", gpu_forced_flush_count()); }},
  });
  steps.with_number.insert({
      {"context", use_context},
      {"draw", [](long n) { glDrawArrays(GL_POINTS, 0, static_cast<GLsizei>(n)); }},
      {"dispatch", [](long n) { glDispatchCompute(static_cast<GLuint>(n), 1, 1); }},
      {"blit", [](long n) { glBlitFramebuffer(0, 0, static_cast<GLint>(n), 0, 0, 0, 0, 0, 0, 0); }},
      {"compile", [](long n) { glCompileShader(static_cast<GLuint>(n)); }},
      {"upload", [](long n) { glTexImage2D(0, 0, 0, static_cast<GLsizei>(n), 0, 0, 0, 0, nullptr); }},
      {"jump", [](long n) { gpu_jump(n * 1000); }},
      {"glx-interval", [](long n) { glXSwapIntervalEXT(&glx_display, glx_window, static_cast<int>(n)); }},
      {"query", print_query},
      {"buffer", [](long n) { glBindBuffer(GL_ARRAY_BUFFER, static_cast<GLuint>(n)); }},
      {"buffer-bytes", [](long n) { glBufferData(GL_ARRAY_BUFFER, n, nullptr, GL_STREAM_DRAW); }},
      {"unit", [](long n) { glActiveTexture(GL_TEXTURE0 + static_cast<GLenum>(n)); }},
      {"texture", [](long n) { glBindTexture(GL_TEXTURE_2D, static_cast<GLuint>(n)); }},
      {"texture-rows",
       [](long n) {
         glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, static_cast<GLsizei>(n), 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
       }},
      {"late-wayland", open_late_committing_window},
  });
  add_jetson_steps(steps);
  act_out(argv + 1, steps);
}
