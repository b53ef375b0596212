// What /proc tells any user about a thread's time on the CPU.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace frametap::inline system {

/// Since the thread began. `running` may lag by a scheduler tick, and a wait is counted only once it is over.
struct SchedulerStatistics {
  Nanoseconds running;
  Nanoseconds runnable;
};

/// Nothing if the thread is gone, or the kernel keeps no statistics.
std::optional<SchedulerStatistics> read_scheduler_statistics(pid_t pid, pid_t tid);

/// Whether they can be had for the threads that this process sees.
bool has_scheduler_statistics();

/// Of the calling thread.
Nanoseconds own_cpu_time();

/// Empty if the process is gone.
std::vector<pid_t> threads_of(pid_t pid);
std::string thread_name(pid_t pid, pid_t tid);
/// The letter that ps shows, or NUL if the thread is gone.
char thread_state(pid_t pid, pid_t tid);

/// The inode of this process's PID namespace, or 0 if /proc is not that namespace's.
std::uint64_t own_pid_namespace();

}  // namespace frametap::inline system
