// Tells a context's timer where its pieces and batches of GPU work begin and end, and when to look for results.
#pragma once

#include "recorder/core/recording.h"
#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

bool times_each_call();
inline bool times_shaders() { return recording.settings.opengl_timing == wire::GpuTiming::shaders; }

/// The context's timer, if it may make GL calls now.
GpuTimer* usable_timer(const Context* context);

/// These two are for a context that has a timer. `submits` is false for a present that sends nothing to the GPU.
void batches_before_call(const HookedCall& call, Context& context, bool submits);
void batches_after_call(const HookedCall& call, Context& context, wire::Ticks start, wire::Ticks end);

/// With --gpu shaders, counts a draw that only adds to the piece in progress. If it returns true, the call needs no
/// hook.
bool count_plain_draw(const HookedCall& call);

/// The frame marker has been reached.
void end_marked_batch(Context& context);

}  // namespace frametap::recorder
