// The system calls of a process and its descendants, from the kernel's tracepoints.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "system/perf_rings.h"

namespace frametap::inline system {

class SystemCalls {
 public:
  struct Event {
    Nanoseconds monotonic;
    pid_t pid, tid;
    std::int64_t number;
    std::uint64_t place;  ///< In the process's code.
    bool is_exit;
  };

  /// It starts when the process executes its program. Throws Error, with the reason, if this user may not have them.
  explicit SystemCalls(pid_t pid);

  /// Each CPU's events are in order.
  void drain(std::vector<Event>& events);
  std::uint64_t take_lost() { return rings_.take_lost(); }

 private:
  SystemCalls(pid_t pid, std::pair<std::uint64_t, std::uint64_t> tracepoints);

  std::uint64_t exit_tracepoint_;
  PerfRings rings_;
};

std::string name_of_system_call(std::int64_t number);

}  // namespace frametap::inline system
