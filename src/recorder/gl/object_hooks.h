// Follows which program and framebuffer a context uses, and tells the collector what slow calls worked on.
#pragma once

#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"
#include "wire/object_notes.h"

namespace frametap::recorder {

/// Whether objects_after_call() needs the function's arguments. The hot path does not keep them.
bool is_about_objects(wire::FunctionId function);
void objects_after_call(const HookedCall& call, Word result, wire::Ticks start, wire::Ticks end);

/// For any long call. A driver may finish compiling a program in its first draw.
void tell_if_slow_draw(wire::FunctionId function, wire::Ticks start, wire::Ticks end);

/// For a call that gives the GPU work.
wire::Drawing drawing_of(const HookedCall& call, const Context& context);

}  // namespace frametap::recorder
