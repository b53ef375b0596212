#include "recorder/libraries/v4l2.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/syscall.h>

#include "recorder/annotations/ranges.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/libraries/call.h"

namespace frametap::recorder {
namespace {

/// The request in progress, which is in its wrapper's frame.
constinit thread_local const V4l2Request* outer_request = nullptr;

const char* name_of_request(std::uint32_t request) {
#define FRAMETAP_REQUEST(name) \
  case VIDIOC_##name:          \
    return "VIDIOC_" #name;
  // clang-format off
  switch (request) {
    FRAMETAP_REQUEST(QUERYCAP) FRAMETAP_REQUEST(ENUM_FMT) FRAMETAP_REQUEST(G_FMT)
    FRAMETAP_REQUEST(S_FMT) FRAMETAP_REQUEST(TRY_FMT) FRAMETAP_REQUEST(REQBUFS)
    FRAMETAP_REQUEST(CREATE_BUFS) FRAMETAP_REQUEST(QUERYBUF) FRAMETAP_REQUEST(PREPARE_BUF)
    FRAMETAP_REQUEST(QBUF) FRAMETAP_REQUEST(DQBUF) FRAMETAP_REQUEST(EXPBUF)
    FRAMETAP_REQUEST(STREAMON) FRAMETAP_REQUEST(STREAMOFF) FRAMETAP_REQUEST(G_PARM)
    FRAMETAP_REQUEST(S_PARM) FRAMETAP_REQUEST(G_STD) FRAMETAP_REQUEST(S_STD)
    FRAMETAP_REQUEST(ENUMSTD) FRAMETAP_REQUEST(QUERYSTD) FRAMETAP_REQUEST(ENUMINPUT)
    FRAMETAP_REQUEST(G_INPUT) FRAMETAP_REQUEST(S_INPUT) FRAMETAP_REQUEST(ENUMOUTPUT)
    FRAMETAP_REQUEST(G_OUTPUT) FRAMETAP_REQUEST(S_OUTPUT) FRAMETAP_REQUEST(G_CTRL)
    FRAMETAP_REQUEST(S_CTRL) FRAMETAP_REQUEST(QUERYCTRL) FRAMETAP_REQUEST(QUERY_EXT_CTRL)
    FRAMETAP_REQUEST(QUERYMENU) FRAMETAP_REQUEST(G_EXT_CTRLS) FRAMETAP_REQUEST(S_EXT_CTRLS)
    FRAMETAP_REQUEST(TRY_EXT_CTRLS) FRAMETAP_REQUEST(CROPCAP) FRAMETAP_REQUEST(G_CROP)
    FRAMETAP_REQUEST(S_CROP) FRAMETAP_REQUEST(G_SELECTION) FRAMETAP_REQUEST(S_SELECTION)
    FRAMETAP_REQUEST(G_JPEGCOMP) FRAMETAP_REQUEST(S_JPEGCOMP) FRAMETAP_REQUEST(G_PRIORITY)
    FRAMETAP_REQUEST(S_PRIORITY) FRAMETAP_REQUEST(ENUM_FRAMESIZES) FRAMETAP_REQUEST(ENUM_FRAMEINTERVALS)
    FRAMETAP_REQUEST(ENCODER_CMD) FRAMETAP_REQUEST(TRY_ENCODER_CMD) FRAMETAP_REQUEST(DECODER_CMD)
    FRAMETAP_REQUEST(TRY_DECODER_CMD) FRAMETAP_REQUEST(G_DV_TIMINGS) FRAMETAP_REQUEST(S_DV_TIMINGS)
    FRAMETAP_REQUEST(QUERY_DV_TIMINGS) FRAMETAP_REQUEST(DQEVENT) FRAMETAP_REQUEST(SUBSCRIBE_EVENT)
    FRAMETAP_REQUEST(UNSUBSCRIBE_EVENT) FRAMETAP_REQUEST(G_TUNER) FRAMETAP_REQUEST(LOG_STATUS)
    default: return nullptr;
  }
  // clang-format on
#undef FRAMETAP_REQUEST
}

void note_picture(int file, const v4l2_buffer& buffer, wire::Ticks time) {
  if (buffer.type != V4L2_BUF_TYPE_VIDEO_CAPTURE && buffer.type != V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE) return;
  const std::uint32_t clock = buffer.flags & V4L2_BUF_FLAG_TIMESTAMP_MASK;
  // A codec copies its times from its input, and skips nothing.
  if (clock == V4L2_BUF_FLAG_TIMESTAMP_COPY) return;
  wire::CameraFrame frame{-1, buffer.sequence, {}};
  if (clock == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC && buffer.timestamp.tv_sec > 0)
    frame.age =
        read_system_clock(CLOCK_MONOTONIC) - (buffer.timestamp.tv_sec * 1'000'000 + buffer.timestamp.tv_usec) * 1000;
  char link[32] = "/proc/self/fd/";
  append_number(link, file);
  if (system_call(SYS_readlinkat, AT_FDCWD, link, frame.device, sizeof frame.device - 1) <= 0)
    copy_text(frame.device, link);
  store_note(time, frame);
}

}  // namespace

void V4l2Request::begin() {
  // One that is no longer above on the stack was left by a cancellation or a longjmp.
  if (!traces(wire::Library::v4l2) || outer_request > this) return;
  outer_request = this;
  start_ = now();
}

void V4l2Request::store(int file, Word argument, int result) const {
  const wire::Ticks end = now();
  outer_request = nullptr;
  const char* name = name_of_request(request_);
  char numbered[24] = "V4L2 request ";
  if (name == nullptr) append_number(numbered, _IOC_NR(request_));
  store_range(library_name(wire::Annotation::v4l2, name != nullptr ? name : numbered), start_, end);
  if (request_ == VIDIOC_DQBUF && result == 0 && file >= 0)
    note_picture(file, *reinterpret_cast<const v4l2_buffer*>(argument), end);
}

Word serve_v4l2(LibraryCall& call) {
  V4l2Request request(call.arguments[1]);
  const Word result = call.pass_on();
  request.end(call.arguments[0], call.arguments[2], result);
  return result;
}

}  // namespace frametap::recorder
