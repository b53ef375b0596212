// Keeps the recorder's queries out of the app's way: its query names, its disjoint flag, its display lists and
// primitives.
#pragma once

#include "recorder/gl/contexts.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// These two are for a context that has a timer.
void guard_before_call(const HookedCall& call, Context& context);
void guard_after_call(const HookedCall& call, Context& context);

/// Whether some display list has a glBegin or a glEnd without the other.
bool lists_may_split_primitives();

}  // namespace frametap::recorder
