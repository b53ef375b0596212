// Turns ticks into nanoseconds along a line of straight pieces that follows CLOCK_MONOTONIC.
//
// A new piece starts where the last has got to, and only at a tick later than any converted so far. So a tick always
// gives the same time, times never run backwards, and calls that nest in ticks nest in nanoseconds.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/time.h"
#include "wire/clock.h"

namespace frametap::inline collect {

/// Both clocks at one moment.
struct ClockSample {
  wire::Ticks ticks;
  Nanoseconds monotonic;
};

ClockSample sample_clocks(wire::Clock clock);

/// Nanoseconds a tick, measured now over a quarter of a millisecond.
double measure_tick_length(wire::Clock clock);

/// What the recorder adds to one call, estimated from the cost of reading the clock here.
double estimate_call_cost_ns(wire::Clock clock, double tick_length);

class TickScale {
 public:
  struct Piece {
    wire::Ticks from;
    Nanoseconds time;
    std::uint64_t slope;  ///< Nanoseconds a tick, times 2^32.

    [[nodiscard]] Nanoseconds at(wire::Ticks ticks) const {
      return time + Nanoseconds(static_cast<std::int64_t>(__uint128_t{ticks - from} * slope >> 32));
    }
  };

  /// `origin` becomes time 0.
  TickScale(ClockSample origin, double tick_length);

  /// Ticks before the origin give 0.
  [[nodiscard]] Nanoseconds to_time(wire::Ticks ticks) const {
    return ticks < origin_.ticks ? Nanoseconds{} : piece_for(ticks).first.at(ticks);
  }
  /// For a recent reading of CLOCK_MONOTONIC. Times before the origin are negative.
  [[nodiscard]] Nanoseconds from_monotonic(Nanoseconds time) const;
  /// The piece that converts this tick, and the last tick that it converts.
  [[nodiscard]] std::pair<Piece, wire::Ticks> piece_for(wire::Ticks ticks) const;

  [[nodiscard]] bool wants_sample(wire::Ticks now) const;
  void add_sample(ClockSample sample);

  /// All ticks from the first of these calls to the second give the same time.
  void stand_still(ClockSample from);
  void go_on(ClockSample from);

 private:
  [[nodiscard]] const Piece& latest() const { return pieces_.back(); }
  void add_piece(Piece piece);

  ClockSample origin_;
  ClockSample previous_;
  Nanoseconds interval_;
  Nanoseconds stood_still_for_{};
  std::uint64_t slope_at_halt_ = 0;  ///< 0 if it has never stood still.
  std::vector<Piece> pieces_;
};

}  // namespace frametap::inline collect
