// Reads the stacks of an export: those of its CPU samples, and those of its slow OS calls.
#pragma once

#include "import/nsys/source.h"

namespace frametap::nsys {

/// With `of_all_processes` false, it takes CPU samples only from the processes that have other events.
void read_samples(Source& source, bool of_all_processes);

}  // namespace frametap::nsys
