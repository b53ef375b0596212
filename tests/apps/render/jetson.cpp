#include "jetson.h"

#include <drm.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "render.h"
#include "scripted_gpu.h"
// After the headers that have EGL's own.
#include <EGL/eglext.h>

#define EGL_FUNCTION(type, name)                                               \
  [] {                                                                         \
    static const auto found = reinterpret_cast<type>(eglGetProcAddress(name)); \
    return found;                                                              \
  }()

namespace {

using scripted::crtc;
using scripted::plane;

EGLStreamKHR output = nullptr;
EGLOutputLayerEXT layer = nullptr;

EGLStreamKHR create_stream(const EGLint* attributes) {
  return EGL_FUNCTION(PFNEGLCREATESTREAMKHRPROC, "eglCreateStreamKHR")(egl.display, attributes);
}

void set_mode() {
  drm_mode_crtc request{.crtc_id = crtc, .fb_id = 1};
  ioctl(drm_device(), DRM_IOCTL_MODE_SETCRTC, &request);
}

/// `layer_by` is crtc, plane or anything else for the first layer. With `flips_itself` the app acquires each frame.
void open_output(const std::string& layer_by, bool flips_itself) {
  set_mode();
  egl.display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, &layer, nullptr);
  eglInitialize(egl.display, nullptr, nullptr);
  const EGLAttrib by_crtc[] = {EGL_DRM_CRTC_EXT, crtc, EGL_NONE};
  const EGLAttrib by_plane[] = {EGL_DRM_PLANE_EXT, plane, EGL_NONE};
  EGLint count = 0;
  EGL_FUNCTION(PFNEGLGETOUTPUTLAYERSEXTPROC, "eglGetOutputLayersEXT")
  (egl.display, layer_by == "crtc" ? by_crtc : layer_by == "plane" ? by_plane : nullptr, &layer, 1, &count);
  const EGLint auto_acquire[] = {0x332B, flips_itself ? EGL_FALSE : EGL_TRUE, EGL_NONE};
  output = create_stream(auto_acquire);
  EGL_FUNCTION(PFNEGLSTREAMCONSUMEROUTPUTEXTPROC, "eglStreamConsumerOutputEXT")(egl.display, output, layer);
  egl.surface = EGL_FUNCTION(PFNEGLCREATESTREAMPRODUCERSURFACEKHRPROC, "eglCreateStreamProducerSurfaceKHR")(
      egl.display, nullptr, output, nullptr);
  use_context(1);
}

void flip_output() {
  const EGLAttrib with_event[] = {0x333E, 7, EGL_NONE};
  EGL_FUNCTION(PFNEGLSTREAMCONSUMERACQUIREATTRIBKHRPROC, "eglStreamConsumerAcquireAttribNV")
  (egl.display, output, with_event);
  wait_for_flip();
}

void set_plane() {
  drm_mode_set_plane request{.plane_id = plane, .crtc_id = crtc, .fb_id = 1};
  ioctl(drm_device(), DRM_IOCTL_MODE_SETPLANE, &request);
}

void test_commit() {
  drm_mode_atomic request{.flags = DRM_MODE_ATOMIC_TEST_ONLY};
  ioctl(drm_device(), DRM_IOCTL_MODE_ATOMIC, &request);
}

EGLStreamKHR camera() {
  static EGLStreamKHR stream = create_stream(nullptr);
  return stream;
}

bool has_new_picture() {
  EGLint state = 0;
  EGL_FUNCTION(PFNEGLQUERYSTREAMKHRPROC, "eglQueryStreamKHR")(egl.display, camera(), EGL_STREAM_STATE_KHR, &state);
  return state == EGL_STREAM_STATE_NEW_FRAME_AVAILABLE_KHR;
}

void acquire_picture() {
  EGL_FUNCTION(PFNEGLSTREAMCONSUMERACQUIREKHRPROC, "eglStreamConsumerAcquireKHR")(egl.display, camera());
}

void wait_for_stream_sync() {
  static EGLSyncKHR sync = EGL_FUNCTION(PFNEGLCREATESTREAMSYNCNVPROC, "eglCreateStreamSyncNV")(
      egl.display, camera(), EGL_SYNC_NEW_FRAME_NV, nullptr);
  EGL_FUNCTION(PFNEGLCLIENTWAITSYNCKHRPROC, "eglClientWaitSyncKHR")(egl.display, sync, 0, EGL_FOREVER_KHR);
}

void poll_stream(long pause) {
  while (!has_new_picture()) {
    if (pause != 0) usleep(static_cast<useconds_t>(pause));
  }
}

/// `way` is blocking, poll or retry.
void dequeue_picture(const std::string& way) {
  static const int device = camera_open_device(way == "blocking" ? 0 : O_NONBLOCK);
  pollfd readable{device, POLLIN, 0};
  if (way == "poll") poll(&readable, 1, -1);
  v4l2_buffer buffer{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
  while (ioctl(device, VIDIOC_DQBUF, &buffer) != 0) usleep(1000);
}

}  // namespace

int drm_device() {
  static const int device = display_open_device();
  return device;
}

void wait_for_flip() {
  pollfd readable{drm_device(), POLLIN, 0};
  char events[1024];
  if (poll(&readable, 1, -1) != 1 || read(drm_device(), events, sizeof events) <= 0) std::puts("no flip");
}

void add_jetson_steps(Steps& steps) {
  steps.plain.insert({
      {"flip-output", flip_output},
      {"set-mode", set_mode},
      {"set-plane", set_plane},
      {"test-commit", test_commit},
      {"acquire", acquire_picture},
      {"acquire-if-new",
       [] {
         if (has_new_picture()) acquire_picture();
       }},
      {"wait-for-stream", wait_for_stream_sync},
  });
  steps.with_number.insert({
      {"poll-stream", poll_stream},
      {"layer-interval",
       [](long n) {
         EGL_FUNCTION(PFNEGLOUTPUTLAYERATTRIBEXTPROC, "eglOutputLayerAttribEXT")
         (egl.display, layer, EGL_SWAP_INTERVAL_EXT, n);
       }},
  });
  steps.with_text.insert({
      {"output", [](const std::string& layer_by) { open_output(layer_by, false); }},
      {"manual-output", [](const std::string& layer_by) { open_output(layer_by, true); }},
      {"dequeue", dequeue_picture},
  });
}
