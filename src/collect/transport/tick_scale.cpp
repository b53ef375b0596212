#include "collect/transport/tick_scale.h"

#include <algorithm>
#include <cmath>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr double one = 4294967296.0;
constexpr Nanoseconds first_interval = 1ms;
constexpr Nanoseconds longest_interval = 1s;
/// Beyond this, every other old piece is merged into its neighbour.
constexpr std::size_t most_pieces = 8192;

std::uint64_t to_slope(double tick_length) { return static_cast<std::uint64_t>(std::llround(tick_length * one)); }

double tick_length_between(ClockSample a, ClockSample b) {
  return static_cast<double>((b.monotonic - a.monotonic).count()) / static_cast<double>(b.ticks - a.ticks);
}

}  // namespace

ClockSample sample_clocks(wire::Clock clock) {
  if (clock == wire::Clock::monotonic) {
    const wire::Ticks now = wire::read_monotonic();
    return {now, Nanoseconds(now)};
  }
  // The quickest of a few tries was not interrupted.
  ClockSample best{};
  wire::Ticks shortest = UINT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const wire::Ticks before = wire::read_counter();
    const Nanoseconds monotonic(wire::read_monotonic());
    const wire::Ticks length = wire::read_counter() - before;
    if (length < shortest) best = {before + length / 2, monotonic};
    shortest = std::min(shortest, length);
  }
  return best;
}

double measure_tick_length(wire::Clock clock) {
  const ClockSample first = sample_clocks(clock);
  ClockSample last = first;
  while (last.monotonic - first.monotonic < 250us || last.ticks <= first.ticks) last = sample_clocks(clock);
  return tick_length_between(first, last);
}

double estimate_call_cost_ns(wire::Clock clock, double tick_length) {
  constexpr int reads = 256;
  // The benchmark holds the rest of the wrapper to this factor over its two reads of the clock.
  constexpr double wrapper_factor = 1.15;
  wire::Ticks shortest = UINT64_MAX;
  for (int round = 0; round < 5; ++round) {
    const wire::Ticks start = wire::read_clock(clock);
    wire::Ticks end = start;
    for (int i = 0; i < reads; ++i) end = wire::read_clock(clock);
    shortest = std::min(shortest, end - start);
  }
  return static_cast<double>(shortest) * tick_length / reads * 2 * wrapper_factor;
}

TickScale::TickScale(ClockSample origin, double tick_length)
    : origin_(origin),
      previous_(origin),
      interval_(first_interval),
      pieces_{{origin.ticks, {}, to_slope(tick_length)}} {}

std::pair<TickScale::Piece, wire::Ticks> TickScale::piece_for(wire::Ticks ticks) const {
  if (ticks >= latest().from || pieces_.size() == 1) return {latest(), UINT64_MAX};
  const auto next =
      std::partition_point(pieces_.begin() + 1, pieces_.end(), [ticks](const Piece& p) { return p.from <= ticks; });
  return {*std::prev(next), next->from - 1};
}

Nanoseconds TickScale::from_monotonic(Nanoseconds time) const {
  if (slope_at_halt_ == 0 || time < origin_.monotonic) return to_time(previous_.ticks) + (time - previous_.monotonic);
  const double ticks =
      static_cast<double>((time - previous_.monotonic).count()) * one / static_cast<double>(slope_at_halt_);
  return to_time(previous_.ticks + static_cast<wire::Ticks>(std::llround(ticks)));
}

void TickScale::stand_still(ClockSample from) {
  slope_at_halt_ = latest().slope;
  add_piece({from.ticks, latest().at(from.ticks), 0});
  previous_ = from;
}

void TickScale::go_on(ClockSample from) {
  add_piece({from.ticks, latest().time, slope_at_halt_});
  stood_still_for_ += from.monotonic - previous_.monotonic;
  previous_ = from;
}

bool TickScale::wants_sample(wire::Ticks now) const { return to_time(now) - latest().time >= interval_; }

void TickScale::add_sample(ClockSample sample) {
  if (sample.ticks <= latest().from) return;
  const Nanoseconds reached = latest().at(sample.ticks);
  interval_ = std::min(longest_interval, std::max(2 * interval_, reached - latest().time));

  // Go on at the rate just seen, and work off half of the distance to CLOCK_MONOTONIC in each interval. The limits
  // keep durations right when the two clocks part, as they do while the machine is suspended.
  const double current = static_cast<double>(latest().slope) / one;
  const double seen = tick_length_between(previous_, sample);
  const double rate = std::abs(seen / current - 1) < 0.02 ? seen : current;
  const double behind =
      to_seconds(sample.monotonic - origin_.monotonic - stood_still_for_ - reached) / to_seconds(interval_);
  add_piece({sample.ticks, reached, to_slope(rate * (1 + std::clamp(behind / 2, -1e-4, 1e-4)))});
  previous_ = sample;
}

void TickScale::add_piece(Piece piece) {
  pieces_.push_back(piece);

  if (pieces_.size() <= most_pieces) return;
  std::vector<Piece> fewer;
  for (std::size_t i = 0; i < most_pieces / 2; i += 2) {
    const Piece& from = pieces_[i];
    const Piece& to = pieces_[i + 2];
    const auto rise = static_cast<__uint128_t>((to.time - from.time).count());
    fewer.push_back({from.from, from.time, static_cast<std::uint64_t>((rise << 32) / (to.from - from.from))});
  }
  fewer.insert(fewer.end(), pieces_.begin() + most_pieces / 2, pieces_.end());
  pieces_ = std::move(fewer);
}

}  // namespace frametap::inline collect
