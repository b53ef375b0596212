// Tells a context's timer where its pieces and batches of GPU work begin and end, and when to look for results.
#pragma once

#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

bool times_each_call();

/// The context's timer, if it may make GL calls now.
GpuTimer* usable_timer(const Context* context);

/// These two are for a context that has a timer. `submits` is false for a present that sends nothing to the GPU.
void batches_before_call(const HookedCall& call, Context& context, bool submits);
void batches_after_call(const HookedCall& call, Context& context, wire::Ticks start, wire::Ticks end);

/// The frame marker has been reached.
void end_marked_batch(Context& context);

}  // namespace frametap::recorder
