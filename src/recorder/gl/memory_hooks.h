// Tells the collector of each call that changes what memory a GL object takes, and of which contexts share objects.
#pragma once

#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"
#include "wire/memory_notes.h"

namespace frametap::recorder {

/// For a context that is current for the first time.
void examine_for_memory(Context& context, const DriverLookup& lookup);

/// Ends are told before the call, since another thread may be given the name as soon as it is free.
void tell_of_context(wire::ContextChange::Kind kind, Word context, Word display = 0);

/// Nothing if the context lacks the target, or memory is not followed. It may have to ask the driver.
std::optional<std::uint32_t> bound_to(Context& context, unsigned target, wire::ObjectKind kind);
/// For glObjectLabel or glLabelObjectEXT in a current context.
void tell_of_label(const HookedCall& call, wire::ObjectKind kind);

void memory_before_call(const HookedCall& call);
void memory_after_call(const HookedCall& call, Word result);

}  // namespace frametap::recorder
