// Runs one recording in a process of its own, with all its output in a log, and under a time limit.
#pragma once

#include <functional>
#include <string>

#include "base/file.h"
#include "bench/plan.h"

namespace frametap::inline bench {

struct RunEnding {
  int exit_status = 0;
  bool timed_out = false;
  int interruption = 0;  ///< The signal that told frametap itself to stop.
};

/// `record` runs in the plan's folder and returns an exit status. On a terminal, `title` heads a line of progress.
RunEnding run_logged(const Plan& plan, const Descriptor& log, const std::string& title,
                     const std::function<int()>& record);

}  // namespace frametap::inline bench
