// Divides one thread's time off the CPU into runnable and blocked.
//
// Of each stretch it is known how long the thread ran, and perhaps how long it was preempted. The rest looks blocked,
// but includes the wait for a CPU after each wake-up. The scheduler's running total of all waits, read now and then,
// says how much that is, and it is shared among the stretches since the previous reading.
#pragma once

#include <deque>
#include <vector>

#include "model/measures.h"

namespace frametap::inline collect {

class StateLedger {
 public:
  /// Stretches come in order. `runnable` is as much as is known.
  void add(const StateSpan& span);

  /// By `time`, the thread had waited for a CPU for `total` in all.
  void add_reading(Nanoseconds time, Nanoseconds total);

  /// Moves the stretches that no later reading can change to `out`; with `all`, every one.
  void settle(bool all, std::vector<StateSpan>& out);

 private:
  struct Stretch {
    StateSpan span;
    Nanoseconds unconfirmed;  ///< The part of its known waits that no reading has yet included.
  };
  struct Reading {
    Nanoseconds time;
    Nanoseconds increase;
  };

  void share_out(const Reading& reading);

  std::deque<Stretch> stretches_;
  std::deque<Reading> readings_;
  Nanoseconds total_{};
  Nanoseconds left_over_{};
};

}  // namespace frametap::inline collect
