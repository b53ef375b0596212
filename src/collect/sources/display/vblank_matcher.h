// Finds when each frame of one surface was shown, from sources that count vblanks and swaps but do not name the frame.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "base/time.h"

namespace frametap::inline collect {

/// Nothing if no display could refresh at this period.
std::optional<Nanoseconds> plausible_period(Nanoseconds period);

class VblankMatcher {
 public:
  struct Match {
    std::int64_t frame;
    Nanoseconds time;
  };

  /// Frames count from 1.
  void add_present(Nanoseconds start);
  [[nodiscard]] std::int64_t presents() const { return presents_; }

  /// The frame that an X Present completion is for. Completions come in order, but the first may have been missed.
  std::optional<std::int64_t> match_completion(std::uint32_t serial, Nanoseconds time, Nanoseconds listening_since);

  /// At `look`, just after a present, the last vblank had been at `time`, and `swaps` frames had been shown. Each new
  /// one is put at the first vblank that it could have made, unless the present waited for this one.
  std::vector<Match> match_counters(Nanoseconds look, Nanoseconds time, std::int64_t vblanks, std::int64_t swaps,
                                    std::int64_t interval);

  void add_vblank(Nanoseconds time, std::int64_t count);
  /// For when their clock is placed anew, which must not change the period.
  void move_vblanks(Nanoseconds by);
  /// By the vblanks seen so far.
  [[nodiscard]] std::optional<Nanoseconds> period() const;

 private:
  struct Vblank {
    Nanoseconds time;
    std::int64_t count;
  };

  [[nodiscard]] std::optional<Nanoseconds> start_of(std::int64_t frame) const;

  std::deque<Nanoseconds> recent_starts_;
  Nanoseconds first_start_{};
  std::int64_t presents_ = 0;
  std::int64_t completed_ = 0;
  std::uint32_t last_serial_ = 0;
  std::int64_t counted_ = 0;
  std::int64_t last_shown_vblank_ = 0;
  std::optional<Vblank> first_;
  std::optional<Vblank> last_;
};

}  // namespace frametap::inline collect
