// The slow frames with their causes, for the report, the page and the end of `profile`.
#pragma once

#include <map>
#include "analysis/analysis.h"
#include "analysis/stacks/blame.h"

namespace frametap::inline reports {

struct SlowFrame {
  FrameRef frame;  ///< For a frame that never ended, the index is one past the stream's last.
  Nanoseconds time{};
  std::string cause;  ///< Empty if it is not known.
  std::optional<Nanoseconds> cause_time;
  std::string detail;
  std::optional<Blame> blame;
  std::string of_function;  ///< The end of `detail`, which is about the blamed function.
};

/// Gives the unfinished frame, if there is one, and then the slow frames of all streams, slowest first. It needs the
/// causes.
class SlowFrames {
 public:
  explicit SlowFrames(const Analysis& analysis);

  std::optional<SlowFrame> next();

 private:
  void find_function(SlowFrame& slow, const std::vector<StackSample>& samples, NameId call, Nanoseconds growth);

  const Analysis& analysis_;
  bool trusts_gpu_ranges_;
  std::optional<UnfinishedFrame> unfinished_;
  std::size_t next_ = 0;
  std::map<StreamId, Blamer> blamers_;
};

}  // namespace frametap::inline reports
