// Tells the collector which device and driver the app draws with.
#pragma once

#include "recorder/core/abi.h"
#include "wire/functions.h"

namespace frametap::recorder {

/// Call when `make_current`, whose real function is `target`, has made `context` current on this thread.
void report_device(wire::FunctionId make_current, const void* target, Word context);

}  // namespace frametap::recorder
