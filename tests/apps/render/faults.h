#pragma once

#include "script.h"

/// The steps that cost time outside graphics: sleeps, work, input, locks, and other threads that take the CPU.
void add_fault_steps(Steps& steps);
