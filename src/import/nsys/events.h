// Puts the rows of an export's tables of events into its sorter.
#pragma once

#include "import/nsys/source.h"

namespace frametap::nsys {

/// Adds what they show to the facts of `run`.
void read_events(Source& source, bool skips_arguments, RunInfo& run);

}  // namespace frametap::nsys
