// Keeps threads apart in code that a signal handler may enter too.
#pragma once

#include <atomic>

#include "recorder/core/own_work.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {

class SpinLock {
 public:
  /// Runs `action` as the recorder's own work. It gives up rather than wait for long: the holder may be the code that a
  /// signal handler interrupted.
  template <class Action>
  void run(Action action) {
    const OwnWork work;
    for (int tries = 0; is_held_.exchange(true); ++tries) {
      if (tries == 100) return;
      system_call(SYS_sched_yield);
    }
    action();
    is_held_.store(false);
  }

 private:
  std::atomic<bool> is_held_{false};
};

}  // namespace frametap::recorder
