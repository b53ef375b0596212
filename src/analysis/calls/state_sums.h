// Adds up the states of each thread, and of each blocking graphics call on it.
#pragma once

#include <array>
#include <map>

#include "analysis/selection.h"

namespace frametap::inline analysis {

struct StateSum {
  Nanoseconds total{};
  Nanoseconds running{};
  Nanoseconds runnable{};
  /// How far off running, runnable and blocked may be. A stretch does not tell in which part of it each state came.
  std::array<Nanoseconds, 3> doubt{};

  void add(const StateSpan& part, const StateSpan& whole) {
    total += part.duration;
    running += part.running;
    runnable += part.runnable;
    if (part.duration == whole.duration) return;
    const std::array in_whole{whole.running, whole.runnable, whole.blocked()};
    for (std::size_t state = 0; state < doubt.size(); ++state) {
      const Nanoseconds given = in_proportion(in_whole[state], part.duration, whole.duration);
      const Nanoseconds least = std::max(Nanoseconds{}, in_whole[state] - (whole.duration - part.duration));
      doubt[state] += std::max(given - least, std::min(in_whole[state], part.duration) - given);
    }
  }
};

struct ThreadStateSums {
  StateSum whole;
  std::map<NameId, StateSum> calls;
};

inline ById<ThreadId, ThreadStateSums> sum_states(const CaptureReader& reader, const Selection& selection) {
  ById<ThreadId, ThreadStateSums> threads(reader.capture().threads.size());
  for_each_row<StateSpan>(reader, [&](const StateSpan& whole) {
    const StateSpan span = clipped(whole, selection.begin(), selection.end());
    if (!selection.keeps(span.thread) || span.duration == Nanoseconds{}) return;
    threads[span.thread].whole.add(span, whole);
    if (span.inside != no_name) threads[span.thread].calls[span.inside].add(span, whole);
  });
  return threads;
}

}  // namespace frametap::inline analysis
