// Tells the waits for a V4L2 device's next frame from other OS calls. An app waits in VIDIOC_DQBUF, in a poll just
// before it, or by trying it again and again.
#pragma once

#include "recorder/core/abi.h"
#include "wire/functions.h"
#include "wire/record.h"

namespace frametap::recorder {

/// For a long OS call outside any graphics call.
void remember_possible_camera_wait(wire::FunctionId function, wire::Ticks start, wire::Ticks end);

/// For every ioctl, as it returns.
void note_if_camera_frame(std::uint32_t request, Word argument, int result);

}  // namespace frametap::recorder
