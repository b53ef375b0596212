#include "recorder/os/device_waits.h"

#include <linux/videodev2.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "recorder/core/thread_marks.h"
#include "recorder/core/thread_stream.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

constexpr wire::FunctionId waits_on_descriptors[] = {
    wire::ioctl_id,
    wire::read_id,
    wire::os_function("poll"),
    wire::os_function("ppoll"),
    wire::os_function("select"),
    wire::os_function("pselect"),
    wire::os_function("epoll_wait"),
    wire::os_function("epoll_pwait"),
};

struct LongCall {
  wire::FunctionId function{};
  wire::Ticks start = 0;
  wire::Ticks end = 0;
};
constinit thread_local LongCall last_wait;

void mark_if_just_ended(bool for_producer) {
  const auto [function, start, end] = std::exchange(last_wait, {});
  // A camera's descriptor is not read.
  if (now() - end < ticks_in(long_call_ns) && !(for_producer && function == wire::read_id))
    mark_past_call(function, start, end, end - start, {.for_producer = for_producer});
}

}  // namespace

void remember_possible_device_wait(wire::FunctionId function, wire::Ticks start, wire::Ticks end) {
  if (std::ranges::count(waits_on_descriptors, function) != 0 && end - start >= ticks_in(long_call_ns))
    last_wait = {function, start, end};
}

void note_if_camera_frame(std::uint32_t request, Word argument, int result) {
  if (request != VIDIOC_DQBUF || (result != 0 && errno != EAGAIN) || !tracing_os_calls()) return;
  const std::uint32_t type = reinterpret_cast<const v4l2_buffer*>(argument)->type;
  if (V4L2_TYPE_IS_OUTPUT(type) || !stream.active_call.was_left()) return;
  const wire::Ticks time = now();
  if (result != 0 || is_polling_producer()) return note_poll_of_producer(wire::ioctl_id, time, time);
  mark_if_just_ended(true);
}

void note_wait_for_flip() {
  if (stream.active_call.was_left()) mark_if_just_ended(false);
}

}  // namespace frametap::recorder
