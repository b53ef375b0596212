// What is measured beside the spans: the GPU's work, the states of threads, counters and messages.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace frametap::inline model {

/// What the GPU did for a batch, a range or a call. Batches hold all its work once; ranges and calls lie within them.
struct GpuWork {
  ThreadId thread{};
  NameId name = no_name;  ///< no_name for a batch.
  Nanoseconds issued{};   ///< When the app began to issue it.
  bool is_measured = false;
  Nanoseconds start{};
  Nanoseconds end{};
  Nanoseconds busy{};     ///< The part from start to end in which the GPU was at this work.
  Nanoseconds certain{};  ///< Of a batch, the part of `busy` in which no idle time can hide.
  DeviceId device = opengl_device;

  [[nodiscard]] bool is_batch() const { return name == no_name; }
};

/// A stretch of a thread's life. A thread's stretches do not overlap.
struct StateSpan {
  ThreadId thread{};
  NameId inside = no_name;  ///< The call that the thread was in, if that blocks by design or was long.
  Nanoseconds start{};
  Nanoseconds duration{};
  Nanoseconds running{};
  Nanoseconds runnable{};
  Nanoseconds spinning{};  ///< The part of `running` in which the thread only waited, in a loop.
  /// It waited for a camera, or for another stream's producer: inside the call, or by making it again and again.
  bool for_producer = false;

  [[nodiscard]] Nanoseconds end() const { return start + duration; }
  [[nodiscard]] Nanoseconds working() const { return running - spinning; }
  [[nodiscard]] Nanoseconds blocked() const { return duration - running - runnable; }
};

/// A counter's value, or a category of memory's bytes, from this time on. Each process has its own.
struct CounterSample {
  ThreadId thread{};
  NameId name = no_name;
  Nanoseconds time{};
  double value = 0;
  std::optional<std::int64_t> objects;
};

/// A message of the app's, or the text that it gave to one zone.
struct Message {
  static constexpr std::size_t longest = 256 << 10;

  ThreadId thread{};
  NameId zone = no_name;  ///< no_name for a message.
  Nanoseconds time{};     ///< Of a zone, its start.
  std::string text;
};

/// Fills in the next items, or returns false. They come in no particular order, except that the samples of a category
/// of memory come in that of their times.
template <class T>
using ItemSource = std::function<bool(std::vector<T>&)>;

template <class T, class Visit>
void for_each_item(const ItemSource<T>& next, Visit visit) {
  for (std::vector<T> items; next(items);) {
    for (const T& item : items) visit(item);
  }
}

/// The part of `amount` that falls to `part` of `whole`.
inline Nanoseconds in_proportion(Nanoseconds amount, Nanoseconds part, Nanoseconds whole) {
  if (part >= whole) return amount;
  return Nanoseconds(static_cast<std::int64_t>(__int128_t{amount.count()} * part.count() / whole.count()));
}

/// What is left of a stretch between two times, with its states taken to be spread evenly. It may be empty.
inline StateSpan clipped(StateSpan span, Nanoseconds begin, Nanoseconds end) {
  const Nanoseconds start = std::max(span.start, begin);
  const Nanoseconds duration = end > start ? std::max(Nanoseconds{}, std::min(span.end(), end) - start) : Nanoseconds{};
  return {span.thread,
          span.inside,
          start,
          duration,
          in_proportion(span.running, duration, span.duration),
          in_proportion(span.runnable, duration, span.duration),
          in_proportion(span.spinning, duration, span.duration),
          span.for_producer};
}

}  // namespace frametap::inline model
