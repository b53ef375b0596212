// Marks the edges of blocking calls and of frames, so that the collector can tell a thread's state between them.
#pragma once

#include "wire/functions.h"
#include "wire/record.h"

namespace frametap::recorder {

/// Whether a blocking call that ends no frame may be marked now. Those that may not are counted.
bool may_mark_thread();

/// The thread is about to enter `function`. Returns the time, which is the call's start.
wire::Ticks mark_thread_entering(wire::FunctionId function);

/// The thread has just left a blocking call, or ended a frame.
void mark_thread_at(wire::Ticks time);

}  // namespace frametap::recorder
