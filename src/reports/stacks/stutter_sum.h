// The slow frames, added up by what made them slow.
#pragma once

#include <vector>

#include "base/table.h"
#include "reports/frames/frame_slow.h"

namespace frametap::inline reports {

struct Stutter {
  SlowFrame worst;
  std::uint64_t frames = 0;
  Nanoseconds lost{};
  struct Frame {
    Nanoseconds begin, time, lost;
  };
  std::vector<Frame> each;
};

std::vector<Column> stutter_columns();

/// Those that cost most come first. It looks at only so many of the slowest frames, and at none of the start-up.
std::vector<Stutter> find_stutters(const Analysis& analysis, std::size_t most_frames = SIZE_MAX);

}  // namespace frametap::inline reports
