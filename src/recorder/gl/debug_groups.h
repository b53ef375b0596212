// A context's debug groups, as ranges on the CPU and on the GPU.
#pragma once

#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// Both follow a call. `start` and `end` are that call's.
void push_range(const HookedCall& call, Context& context, wire::Ticks start);
void pop_range(const HookedCall& call, Context& context, wire::Ticks end);

/// Follows a call that inserts a single marker, and ends the frame if that is the frame marker.
void insert_marker(const HookedCall& call, Context& context, wire::Ticks end);

}  // namespace frametap::recorder
