// Facts about this machine that bear on a measurement.
#pragma once

#include <string>

namespace frametap::inline system {

/// "Linux 6.1.0 x86_64, 8 CPUs"
std::string describe_system();

/// Empty where the CPU's speed is not governed, as in most virtual machines.
std::string cpu_governor();

/// Whether the kernel holds the processor's counter to be steady, and the same on all CPUs.
bool counter_is_trusted();

std::string host_name();

/// The time in UTC, as in 2031-01-31T09:30:00Z.
std::string timestamp_now();

}  // namespace frametap::inline system
