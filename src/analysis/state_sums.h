// Adds up the states of each thread, and of each blocking graphics call on it.
#pragma once

#include <map>

#include "analysis/selection.h"

namespace frametap {

struct StateSum {
  Nanoseconds total{};
  Nanoseconds running{};
  Nanoseconds runnable{};

  void add(const StateSpan& span) {
    total += span.duration;
    running += span.running;
    runnable += span.runnable;
  }
};

struct ThreadStateSums {
  StateSum whole;
  std::map<NameId, StateSum> calls;
};

inline ById<ThreadId, ThreadStateSums> sum_states(const CaptureReader& reader, const Selection& selection) {
  ById<ThreadId, ThreadStateSums> threads(reader.capture().threads.size());
  for_each_item(reader.thread_states(), [&](const StateSpan& whole) {
    const StateSpan span = clipped(whole, selection.begin(), selection.end());
    if (!selection.keeps(span.thread) || span.duration == Nanoseconds{}) return;
    threads[span.thread].whole.add(span);
    if (span.inside != no_name) threads[span.thread].calls[span.inside].add(span);
  });
  return threads;
}

}  // namespace frametap
