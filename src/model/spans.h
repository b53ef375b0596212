// Spans, by column, and the interface through which every format gives them.
#pragma once

#include <functional>

#include "base/raw_vector.h"
#include "base/time.h"
#include "model/capture.h"
#include "model/measures.h"

namespace frametap::inline model {

/// Spans of one thread, in the order in which they were stored. That is the order of their ends, except around a
/// callback or a signal handler. Calls are in batches of their own.
struct SpanBatch {
  ThreadId thread{};
  RawVector<NameId> names;
  RawVector<Nanoseconds> starts;
  RawVector<Nanoseconds> durations;
  RawVector<NameId> inside;  ///< For an OS call, the graphics call around it. Otherwise no_name.

  [[nodiscard]] std::size_t size() const { return names.size(); }

  /// New rows are left unset.
  void resize(std::size_t count) {
    names.resize(count);
    starts.resize(count);
    durations.resize(count);
    inside.resize(count);
  }

  void add(NameId name, Nanoseconds start, Nanoseconds duration, NameId around = no_name) {
    names.push_back(name);
    starts.push_back(start);
    durations.push_back(duration);
    inside.push_back(around);
  }

  void set(std::size_t at, NameId name, Nanoseconds start, Nanoseconds duration, NameId around = no_name) {
    names[at] = name;
    starts[at] = start;
    durations[at] = duration;
    inside[at] = around;
  }
};

/// Fills in the next batch, which is never empty, or returns false.
using BatchSource = std::function<bool(SpanBatch&)>;

class Details;

class CaptureReader {
 public:
  virtual ~CaptureReader() = default;

  [[nodiscard]] virtual const Capture& capture() const = 0;

  /// A new pass over all spans. Batches come in order of their earliest start, and every id in them is in capture().
  [[nodiscard]] virtual BatchSource spans() const = 0;

  /// New passes over these.
  [[nodiscard]] virtual ItemSource<GpuWork> gpu_work() const = 0;
  [[nodiscard]] virtual ItemSource<StateSpan> thread_states() const = 0;
  [[nodiscard]] virtual ItemSource<CounterSample> counters() const = 0;
  [[nodiscard]] virtual ItemSource<Message> messages() const = 0;

  /// Null for most formats.
  [[nodiscard]] virtual const Details* details() const { return nullptr; }
};

}  // namespace frametap::inline model
