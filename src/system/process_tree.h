// The processes around this one.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace frametap::inline system {

struct RunningProcess {
  pid_t pid;
  std::string name;
};

/// All descendants that have not ended, except for the processes in `left_out` and what is below them.
std::vector<RunningProcess> descendants(const std::vector<RunningProcess>& left_out = {});

/// The process, its parent, and so on. Empty if there is no such process.
std::vector<pid_t> ancestry(pid_t pid);

bool ignores_signal(pid_t pid, int signal);
/// Those that were sent to the process and that it blocks, from bit 0 for signal 1.
std::uint64_t pending_signals(pid_t pid);

/// Whether this process was started by a shell.
bool parent_is_shell();

}  // namespace frametap::inline system
