// Runs recordings, each in a process of its own, with all its output in a log, and under a time limit.
#pragma once

#include <functional>

#include "base/file.h"
#include "bench/interrupts.h"
#include "bench/plan.h"

namespace frametap::inline bench {

struct LoggedRun {
  const Plan* plan;
  Descriptor log;
  std::function<int()> record;  ///< It runs in the plan's folder, and returns an exit status.
  Descriptor own;               ///< What must stay open in that process alone.
};

struct RunEnding {
  int exit_status = 0;
  bool timed_out = false;
};

/// They run at the same time. A `timeout` of 0 is none. On a terminal, `title` heads a line of progress. Throws
/// Interrupted once they have ended.
std::vector<RunEnding> run_logged(std::vector<LoggedRun> runs, Nanoseconds timeout, const std::string& title,
                                  Interrupts& interrupts);

bool shows_progress();

}  // namespace frametap::inline bench
