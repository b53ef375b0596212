// Holds back the signals that tell frametap to stop, so that it can first end its runs and remove its work trees.
#pragma once

#include <functional>

#include "launch/signals.h"

namespace frametap::inline bench {

struct Interrupted {
  int signal;
};

class Interrupts {
 public:
  /// The next signal that says to stop, if one has come.
  std::optional<Signals::Received> next();
  /// Throws Interrupted if one has.
  void check();
  [[nodiscard]] const Signals& signals() const { return signals_; }

 private:
  Signals signals_;
};

/// Returns the status of `work`. If that is interrupted, frametap says `farewell` and dies of the signal.
int run_interruptibly(const char* farewell, const std::function<int(Interrupts&)>& work);

}  // namespace frametap::inline bench
