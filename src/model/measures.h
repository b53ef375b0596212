// What is measured beside the spans: the GPU's work, the states of threads, counters and messages.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/columns.h"
#include "model/ids.h"

namespace frametap::inline model {

/// What the GPU did for a batch, a range or a call. Batches hold all its work once; ranges and calls lie within them.
struct GpuWork {
  static constexpr TableInfo table{5, "gpu_work",
                                   "name, category, start_ns, end_ns, busy_ns, issued_ns, frame, device, pid, tid", 8};

  ThreadId thread{};
  NameId name = no_name;  ///< no_name for a batch.
  Nanoseconds issued{};   ///< When the app began to issue it. With the thread, this links it to its first call.
  bool is_measured = false;
  Nanoseconds start{};
  Nanoseconds end{};
  Nanoseconds busy{};       ///< The part from start to end in which the GPU was at this work.
  Nanoseconds uncertain{};  ///< Of a batch, the part of `busy` in which the GPU may have been idle after all.
  QueueId queue = opengl_queue;

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("name", row.name), column("issued_ns", row.issued, timestamp);
    column("", row.is_measured);
    column("start_ns", row.start, {.is_timestamp = true, .base = row.issued.count(), .is_known = row.is_measured});
    column("busy_ns", row.busy, {.is_known = row.is_measured});
    column("end_ns", row.end,
           {.is_timestamp = true, .base = (row.start + row.busy).count(), .is_known = row.is_measured});
    column("", row.uncertain), column("device", row.queue);
  }
  [[nodiscard]] Span anchor() const { return {issued, {}, name, thread}; }
  [[nodiscard]] bool is_sound() const { return uncertain <= busy && start + busy <= end; }
  [[nodiscard]] bool is_batch() const { return name == no_name; }
  [[nodiscard]] Nanoseconds certain() const { return busy - uncertain; }
};

/// The GPU's work for draws or dispatches that follow each other with one shader and one render target.
struct GpuDraws {
  static constexpr TableInfo table{24, "gpu_draws"};

  ThreadId thread{};
  Nanoseconds issued{};
  QueueId queue = opengl_queue;
  NameId shader = no_name;  ///< no_name for work that uses none, such as a clear.
  NameId target = no_name;  ///< This and the next two are no_name for work that has none, such as a dispatch.
  NameId size = no_name, format = no_name;
  std::int32_t draws = 0;
  Nanoseconds start{};
  Nanoseconds busy{};

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("issued_ns", row.issued, timestamp), column("device", row.queue);
    column("shader", row.shader), column("target", row.target), column("size", row.size), column("format", row.format);
    column("draws", row.draws), column("start_ns", row.start, {.is_timestamp = true, .base = row.issued.count()});
    column("busy_ns", row.busy);
  }
  [[nodiscard]] Span anchor() const { return {issued, {}, no_name, thread}; }
  [[nodiscard]] bool is_sound() const { return draws >= 0; }
};

/// A stretch of a thread's life. A thread's stretches do not overlap.
struct StateSpan {
  static constexpr TableInfo table{
      6, "thread_states", "pid, tid, thread, start_ns, duration_ns, running_ns, runnable_ns, blocked_ns, inside", 6};

  ThreadId thread{};
  NameId inside = no_name;  ///< The call that the thread was in, if that blocks by design or was long.
  Nanoseconds start{};
  Nanoseconds duration{};
  Nanoseconds running{};
  Nanoseconds runnable{};
  Nanoseconds spinning{};  ///< The part of `running` in which the thread only waited, in a loop.
  /// It waited for a camera, or for another stream's producer: inside the call, or by making it again and again.
  bool for_producer = false;

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("inside", row.inside), column("start_ns", row.start, timestamp);
    column("running_ns", row.running), column("runnable_ns", row.runnable, {.known_if = &Provenance::has_runnable});
    column("duration_ns", row.duration, {.base = (row.running + row.runnable).count()});
    column("", row.spinning), column("", row.for_producer);
    Nanoseconds blocked = row.blocked();
    column("blocked_ns", blocked, {.is_stored = false});
  }
  [[nodiscard]] Span anchor() const { return {start, duration, no_name, thread}; }
  [[nodiscard]] bool is_sound() const { return spinning <= running && blocked() >= Nanoseconds{}; }
  [[nodiscard]] Nanoseconds end() const { return start + duration; }
  [[nodiscard]] Nanoseconds working() const { return running - spinning; }
  [[nodiscard]] Nanoseconds blocked() const { return duration - running - runnable; }
};

/// A counter's value, or a category of memory's bytes, from this time on. Each process has its own.
struct CounterSample {
  static constexpr TableInfo table{9, "counters", "name, category, time_ns, value, pid, frame", 5};

  ThreadId thread{};
  NameId name = no_name;
  Nanoseconds time{};
  double value = 0;
  std::optional<std::int64_t> objects;

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("name", row.name), column("time_ns", row.time, timestamp);
    column("value", row.value), column("", row.objects, {.base = 1});
  }
  [[nodiscard]] Span anchor() const { return {time, {}, name, thread}; }
  [[nodiscard]] bool is_sound() const {
    return name != no_name && std::isfinite(value) && objects.value_or(0) >> 56 == 0;
  }
};

/// A message of the app's, or the text that it gave to one zone.
struct Message {
  static constexpr TableInfo table{10, "messages", "time_ns, text, zone, pid, tid, thread"};
  static constexpr std::size_t longest = 256 << 10;

  ThreadId thread{};
  NameId zone = no_name;  ///< no_name for a message.
  Nanoseconds time{};     ///< Of a zone, its start.
  std::string text;

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("zone", row.zone), column("time_ns", row.time, timestamp);
    column("text", row.text);
  }
  [[nodiscard]] Span anchor() const { return {time, {}, no_name, thread}; }
};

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
