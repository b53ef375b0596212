// The kernel's perf records of when a process's threads, and those of all its descendants, get and lose a CPU.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/time.h"
#include "system/perf_rings.h"

namespace frametap::inline system {

class ContextSwitches {
 public:
  struct Event {
    enum class Kind { born, named, running, preempted, blocked, ended };
    Kind kind;
    pid_t pid;
    pid_t tid;
    Nanoseconds time;  ///< On CLOCK_MONOTONIC.
    pid_t parent_tid;  ///< Of one that is born.
    std::string name;  ///< Of one that is named.
  };

  /// Throws Error, with the reason, if this user may not have them.
  explicit ContextSwitches(pid_t pid);

  /// The events up to `time` that have not been given yet, in order. `time` must be in the past.
  std::vector<Event> take_until(Nanoseconds time);

  /// The records that the kernel has dropped since the last call.
  std::uint64_t take_lost() { return rings_.take_lost(); }

 private:
  void add(const perf_event_header& header, Bytes record);

  PerfRings rings_;
  std::vector<Event> early_;
};

}  // namespace frametap::inline system
