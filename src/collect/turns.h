// Lets two recordings take turns, so that their apps meet the same moments of a noisy machine.
//
// While one app runs, the other is stopped and its capture's clock stands still. Each recording passes the turn on
// once its app has caught up in frames, so the two go through the same scene at the same time. Both load freely
// before their windows open, and neither shuts down until both windows have closed.
#pragma once

#include <random>
#include "collect/collector.h"
#include "launch/brake.h"
#include "launch/supervisor.h"

namespace frametap::inline collect {

struct TurnOptions {
  int link;  ///< A socket to the other recording. A message passes the turn, and the end of them says that it is done.
  bool goes_first;
  Nanoseconds slice;
};

class Turns {
 public:
  Turns(const TurnOptions& options, const App& app, const Signals& signals, Supervisor& supervisor,
        Collector& collector)
      : options_(options), brake_(app), signals_(signals), supervisor_(supervisor), collector_(collector) {}

  /// Call it after each round. It returns when it is this app's turn.
  void update();

 private:
  [[nodiscard]] std::int64_t frames() const;
  [[nodiscard]] bool is_in_long_frame(Nanoseconds now) const;
  void wait_for_turn();

  TurnOptions options_;
  Brake brake_;
  const Signals& signals_;
  Supervisor& supervisor_;
  Collector& collector_;
  bool is_alone_ = false;
  std::optional<Nanoseconds> turn_start_;
  Nanoseconds slice_{};
  std::int64_t others_frames_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace frametap::inline collect
