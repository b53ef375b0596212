// Some exports count OpenGL's times from an earlier moment than all their other times. Taken as they are, swaps would
// seem to hold OS calls that they did not make, and to begin while their thread was off the CPU.
#pragma once

#include "base/time.h"
#include "import/nsys/tables.h"

namespace frametap::nsys {

/// What to take from those times. It is 0 unless the export itself shows that they are off.
Nanoseconds opengl_clock_lead(const Tables& tables);

}  // namespace frametap::nsys
