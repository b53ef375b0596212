// The functions that have run most in the last few seconds, for `frametap top`.
#pragma once

#include <deque>
#include <span>

#include "live/recent.h"
#include "stacks/unwinder.h"

namespace frametap::inline collect {

class HotFunctions {
 public:
  /// The sample counts for its innermost frame, or for the innermost Python frame if it has one.
  void add(Nanoseconds time, Nanoseconds weight, std::span<const stacks::Frame> frames);

  /// They are named from symbol tables alone, which is quick.
  std::vector<live::HotFunction> hottest(Nanoseconds now);

 private:
  struct Seen {
    Nanoseconds time, weight;
    stacks::Place* place;
  };

  std::deque<Seen> recent_;
};

}  // namespace frametap::inline collect
