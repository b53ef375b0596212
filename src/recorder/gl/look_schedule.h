// Decides when to ask a context for its query results, so that the asking does not hold the app up.
//
// On a driver with a thread of its own, a question waits until that thread has caught up. Mesa's has done so by the end
// of a present. NVIDIA's may only have queued the present, and is then idle just before the next. If questions are slow
// at both moments, they are asked so seldom that they take a hundredth of the time.
#pragma once

#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

class LookSchedule {
 public:
  enum Moment : std::uint8_t { before_present, after_present };

  /// A question that is answered within `negligible` has not waited.
  LookSchedule(Moment first, wire::Ticks negligible) : moment_(first), negligible_(negligible) {}

  [[nodiscard]] Moment moment() const { return moment_; }
  [[nodiscard]] bool is_resting(wire::Ticks time) const { return time < rest_until_; }

  /// A look that ended at `time` has delayed the app by `cost`.
  void charge(wire::Ticks cost, wire::Ticks time) {
    const Moment other = moment_ == before_present ? after_present : before_present;
    costs_[moment_] = cost > negligible_ ? cost : 0;
    slow_in_a_row_ = cost > negligible_ ? slow_in_a_row_ + 1 : 0;
    if (slow_in_a_row_ == 0) return;
    // One slow look may only have lost its CPU, so what is remembered of the other moment fades.
    costs_[other] -= costs_[other] / 8;
    if (costs_[other] < cost) moment_ = other;
    if (slow_in_a_row_ >= slow_until_resting) rest_until_ = time + cost * rest_factor;
  }

 private:
  static constexpr std::uint32_t slow_until_resting = 3;
  static constexpr wire::Ticks rest_factor = 100;

  Moment moment_;
  wire::Ticks negligible_;
  wire::Ticks costs_[2] = {};
  wire::Ticks rest_until_ = 0;
  std::uint32_t slow_in_a_row_ = 0;
};

}  // namespace frametap::recorder
