// How much CPU time a sample stands for. The documented tables do not say, and nsys may sample by cycles.
#pragma once

#include "import/nsys/source.h"

namespace frametap::nsys {

/// Of a row's cpuCycles. The other rows of COMPOSITE_EVENTS are stacks that were taken at context switches.
inline bool is_periodic(std::optional<std::int64_t> cycles) { return cycles > 0; }

/// The median of the time that a thread spent on a CPU between two samples. Without context switches, all the time
/// between them counts. Nothing if no thread has two samples within a second of that time.
std::optional<Nanoseconds> sampling_period(const Source& source);

}  // namespace frametap::nsys
