// Tells when a recorded process has gone, so that what is kept for it can be let go.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "model/capture.h"

namespace frametap::inline collect {

class Lifetimes {
 public:
  /// `is_visible` if its pid is one of this namespace.
  void begin(const Thread& thread, bool is_visible);
  void end(const Thread& thread, Nanoseconds time);

  /// Each is given once, a while after its end, when all that follows from its last events is done.
  std::vector<ProcessId> take_gone(Nanoseconds time);

 private:
  struct Process {
    std::int64_t threads = 0;
    std::int64_t pid = 0;  ///< 0 if it cannot be looked up.
  };

  std::map<ProcessId, Process> processes_;
  std::deque<std::pair<Nanoseconds, ProcessId>> to_look_at_;
};

}  // namespace frametap::inline collect
