// The critical path of a frame: which thread, at each moment, the frame's end was waiting for.
//
// The walk starts at the frame's end on the presenting thread and goes back in time. At a wait that another thread
// ended, it moves to that thread. It comes back at the wait's start, unless the waker was already working towards the
// wake-up by then, as a worker or an earlier stage of a pipeline is. What the waiter did meanwhile then held nothing
// up.
#pragma once

#include <span>
#include <vector>

#include "analysis/path/windows.h"
#include "model/spans.h"

namespace frametap::inline analysis {

struct PathStep : Interval {
  ThreadId thread{};
  /// The wait that this thread ended, and the presenting thread's wait that led here. Both are null on that thread.
  const Wait* ended = nullptr;
  const Wait* first_wait = nullptr;
};

/// In order. The steps cover the frame, and each moment once.
using CriticalPath = std::vector<PathStep>;

/// For a frame that never ended, the waits that went on at `time`: the thread's, and then that of each lock's holder.
/// A wait for a signal has the thread that gave all the earlier ones as its waker.
std::vector<Wait> waits_left_in(const CaptureReader& reader, ThreadId thread, Nanoseconds time);

class WaitGraph {
 public:
  /// It holds the waits in and shortly before these frames. If they are too many, those of `further` give way.
  WaitGraph(const CaptureReader& reader, std::span<const Interval> frames, std::span<const Interval> further = {});

  /// With `from` some frames later than `frame`, the path is that which limits the rate of frames, rather than the
  /// delay of this one.
  [[nodiscard]] CriticalPath walk(ThreadId thread, Interval frame, Nanoseconds from) const;

  /// In order. They are outside any graphics call.
  [[nodiscard]] std::span<const Wait> waits_of(ThreadId thread, Interval time) const;
  /// Those that have any waits.
  [[nodiscard]] const std::vector<ThreadId>& threads() const { return threads_; }
  [[nodiscard]] const ById<ThreadId, std::vector<Wait>>& all() const { return waits_; }

 private:
  class Walk;
  ById<ThreadId, std::vector<Wait>> waits_;
  std::vector<ThreadId> threads_;
};

}  // namespace frametap::inline analysis
