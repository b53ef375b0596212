// Follows EGLStreams. One that a display consumes is how an app presents with no window system. One that the app
// consumes brings a camera's or a decoder's frames, and a wait for it is a wait for input.
#pragma once

#include "recorder/core/timed_call.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// What this call may wait for, given its arguments.
Waits waits_of(const HookedCall& call);

/// Comes after surface_after_call().
void stream_after_call(const HookedCall& call, Word result);

}  // namespace frametap::recorder
