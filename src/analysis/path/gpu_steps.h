// The parts of a frame's critical path that are on the GPU. Where the presenting thread waits in a driver until the GPU
// is done, the path goes back along all the work that the GPU did without a break.
#pragma once

#include <vector>

#include "analysis/path/windows.h"
#include "model/capture.h"
#include "model/measures.h"

namespace frametap::inline analysis {

class GpuSteps {
 public:
  explicit GpuSteps(const Capture& capture) : capture_(capture) {}

  /// The frames are numbered from 0, in the order in which they are added.
  void add_frame(ThreadId thread, Interval time);
  void begin();
  /// With its spinning, as FrameCosts knows it.
  void add(const StateSpan& span);
  void add(const GpuWork& work);

  struct Steps {
    std::vector<Interval> all;  ///< In order.
    Nanoseconds hidden{};       ///< The thread was still at work for this much of them.
  };
  [[nodiscard]] Steps steps_of(std::size_t frame) const;

 private:
  struct Frame {
    std::vector<Interval> waits, work;
  };
  struct Window : Interval {
    std::size_t frame;
  };

  const Capture& capture_;
  std::vector<Frame> frames_;
  Windows<Window> of_threads_, of_processes_;
};

}  // namespace frametap::inline analysis
