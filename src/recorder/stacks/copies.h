// Copies the calling thread's stack into its records, after a slow call or for a timer.
#pragma once

#include "wire/functions.h"
#include "wire/stacks.h"

namespace frametap::recorder {

/// A call that is inside no other has just returned. Its callers' frames are as they were during it.
void take_stack_if_slow(wire::FunctionId function, wire::Ticks start, wire::Ticks end, bool awaits_thread = false);

/// `note` has the registers and the weight. It is safe in a signal handler, and never waits.
void store_stack(wire::Ticks time, wire::StackNote& note);

/// The code at some address may be about to change, or has just changed.
void note_unload();

}  // namespace frametap::recorder
