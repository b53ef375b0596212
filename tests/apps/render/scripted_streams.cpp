// The scripted driver's two EGLStreams: one that its display consumes, and one that its camera produces. The camera is
// also a V4L2 device.
#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "scripted_gpu.h"
// After the driver's header, which has EGL's own.
#include <EGL/eglext.h>

using namespace scripted;

namespace {

constexpr EGLint egl_consumer_auto_acquire = 0x332B;
constexpr EGLAttrib egl_drm_flip_event_data = 0x333E;

const Time camera_period = std::llround(1e9 / setting("CAMERA_HZ", 30));
/// The camera keeps only its newest frame, as a stream in mailbox mode does.
Time next_picture = 0;
int camera_device = -1;
int the_stream = 0;
int the_layer = 0;

void take_picture() {
  wait_until(next_picture);
  next_picture = (now() / camera_period + 1) * camera_period;
  for (const Time end = now() + static_cast<Time>(setting("CAMERA_WORK") * 1000); now() < end;) {
  }
}

}  // namespace

bool scripted::camera_ioctl(int descriptor, unsigned long request, void* argument, int& result) {
  if (descriptor != camera_device || static_cast<std::uint32_t>(request) != VIDIOC_DQBUF) return false;
  std::uint64_t pictures = 0;
  result = syscall(SYS_read, descriptor, &pictures, sizeof pictures) > 0 ? 0 : -1;
  if (result != 0) return true;
  // It has one buffer, so the app gets the latest picture. Each is read out in 5 ms.
  static std::uint32_t taken = 0;
  auto& buffer = *static_cast<v4l2_buffer*>(argument);
  const Time exposed = now() - 5'000'000;
  buffer.sequence = (taken += static_cast<std::uint32_t>(pictures)) - 1;
  buffer.flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
  buffer.timestamp = {exposed / 1'000'000'000, exposed % 1'000'000'000 / 1000};
  if (setting("CAMERA_TELLS") != 0) std::printf("picture %u\n", buffer.sequence);
  return true;
}

extern "C" {

int camera_open_device(int flags) {
  camera_device = timerfd_create(CLOCK_MONOTONIC, flags);
  const itimerspec pictures{{0, camera_period}, {0, 1}};
  timerfd_settime(camera_device, 0, &pictures, nullptr);
  return camera_device;
}

EGLStreamKHR eglCreateStreamKHR(EGLDisplay /*display*/, const EGLint* attributes) {
  if (attributes != nullptr && attributes[0] == egl_consumer_auto_acquire && attributes[1] == EGL_FALSE)
    leave_flips_to_app();
  return attributes != nullptr ? &the_stream : static_cast<void*>(&next_picture);
}

EGLBoolean eglGetOutputLayersEXT(EGLDisplay, const EGLAttrib*, EGLOutputLayerEXT* layers, EGLint, EGLint* count) {
  *layers = &the_layer;
  *count = 1;
  return EGL_TRUE;
}

EGLBoolean eglStreamConsumerOutputEXT(EGLDisplay, EGLStreamKHR, EGLOutputLayerEXT) { return EGL_TRUE; }

EGLBoolean eglStreamConsumerAcquireAttribNV(EGLDisplay, EGLStreamKHR, const EGLAttrib* attributes) {
  if (attributes[0] == egl_drm_flip_event_data) flip(static_cast<std::uint64_t>(attributes[1]));
  return EGL_TRUE;
}

EGLBoolean eglStreamConsumerAcquireKHR(EGLDisplay, EGLStreamKHR) { return take_picture(), EGL_TRUE; }

EGLBoolean eglQueryStreamKHR(EGLDisplay, EGLStreamKHR, EGLenum /*attribute*/, EGLint* state) {
  // A real driver takes a lock and talks to the producer.
  for (const Time end = now() + 2000; now() < end;) {
  }
  *state = now() >= next_picture ? EGL_STREAM_STATE_NEW_FRAME_AVAILABLE_KHR : EGL_STREAM_STATE_OLD_FRAME_AVAILABLE_KHR;
  return EGL_TRUE;
}

EGLSyncKHR eglCreateStreamSyncNV(EGLDisplay, EGLStreamKHR, EGLenum, const EGLint*) { return &camera_device; }

EGLint eglClientWaitSyncKHR(EGLDisplay, EGLSyncKHR, EGLint, EGLTimeKHR) {
  wait_until(next_picture);
  return EGL_CONDITION_SATISFIED_KHR;
}
}
