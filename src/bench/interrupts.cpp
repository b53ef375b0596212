#include "bench/interrupts.h"

#include "base/message.h"

namespace frametap::inline bench {

std::optional<Signals::Received> Interrupts::next() {
  while (const std::optional<Signals::Received> signal = signals_.next()) {
    if (signal->number == SIGINT || signal->number == SIGTERM || signal->number == SIGHUP || signal->number == SIGQUIT)
      return signal;
  }
  return std::nullopt;
}

void Interrupts::check() {
  if (const std::optional<Signals::Received> signal = next()) throw Interrupted{signal->number};
}

int run_interruptibly(const char* farewell, const std::function<int(Interrupts&)>& work) {
  try {
    Interrupts interrupts;
    return work(interrupts);
  } catch (const Interrupted& interrupted) {
    say(farewell);
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  }
}

}  // namespace frametap::inline bench
