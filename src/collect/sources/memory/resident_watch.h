// Reads the resident memory of the app's processes, so that their sum has each shared page once and misses no peak.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "model/capture.h"
#include "system/process_memory.h"

namespace frametap::inline collect {

class ResidentWatch {
 public:
  struct Change {
    ProcessId process;
    std::int64_t bytes;
  };

  void add(ProcessId process, pid_t pid);
  void forget(ProcessId process) { processes_.erase(process); }

  /// The processes' new figures, in an order in which their sum never goes above what it has really been. Empty if no
  /// reading is due. With `is_urgent`, one is.
  std::vector<Change> read(Nanoseconds time, bool is_urgent);

  /// For the peak that a process reports as it exits.
  std::vector<Change> add_peak(ProcessId id, std::int64_t peak);

 private:
  struct Process {
    pid_t pid = 0;
    ResidentSize size{};
    std::int64_t counted = 0;  ///< The figure that it has in the sum.
  };

  std::map<ProcessId, Process> processes_;
  std::int64_t highest_sum_ = 0;
  Nanoseconds next_reading_{};
  Nanoseconds next_full_reading_{};
  Nanoseconds rest_until_{};  ///< From reading proportional sizes.
};

}  // namespace frametap::inline collect
