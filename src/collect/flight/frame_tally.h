// The statistics of one stream's frames over a run of any length, in fixed memory.
#pragma once

#include <map>

#include "model/capture.h"

namespace frametap::inline collect {

class FrameTally {
 public:
  struct Frame {
    std::int64_t number;
    Nanoseconds time;  ///< 0 for the first, which has none.
    bool is_slow;      ///< Against the frames just before it. None of the first few is.
  };

  Frame add(const StreamInfo& stream, const Present& present);
  /// The percentiles are within 0.2%.
  [[nodiscard]] WholeRun whole_run() const;
  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  [[nodiscard]] Nanoseconds percentile(std::int64_t percent) const;

  std::int64_t count_ = 0, timed_ = 0, slow_ = 0;
  Nanoseconds last_end_{}, total_{}, longest_{};
  Nanoseconds limit_ = Nanoseconds::max();
  std::vector<Nanoseconds> latest_;
  std::map<Nanoseconds, std::int64_t> counts_;  ///< By the leading bits of a time.
};

}  // namespace frametap::inline collect
