// Tells the waits for a camera or a display from other OS calls. What a poll was for shows only in what the thread does
// next: it takes a picture with VIDIOC_DQBUF, or reads the event of a page flip.
#pragma once

#include "recorder/core/abi.h"
#include "wire/functions.h"
#include "wire/record.h"

namespace frametap::recorder {

/// For a long OS call outside any graphics call.
void remember_possible_device_wait(wire::FunctionId function, wire::Ticks start, wire::Ticks end);

/// For every ioctl, as it returns.
void note_if_camera_frame(std::uint32_t request, Word argument, int result);

/// The thread has just read the event of a flip, or made a request that returns once the flip is done.
void note_wait_for_flip();

}  // namespace frametap::recorder
