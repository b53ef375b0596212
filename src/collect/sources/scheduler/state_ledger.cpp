#include "collect/sources/scheduler/state_ledger.h"

#include <algorithm>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// A wait is counted when it ends, and so may find no room in the stretch that is then in progress. Up to this much is
/// put into the next ones, which keeps the thread's totals right.
constexpr Nanoseconds most_left_over = 20ms;
/// If readings fail or are far apart, the stretches are let go without.
constexpr std::size_t most_held = 16384;

}  // namespace

void StateLedger::add(const StateSpan& span) { stretches_.push_back({span, span.runnable}); }

void StateLedger::add_reading(Nanoseconds time, Nanoseconds total) {
  readings_.push_back({time, std::max(Nanoseconds{}, total - total_)});
  total_ = total;
}

void StateLedger::share_out(const Reading& reading) {
  const auto end = std::find_if(stretches_.begin(), stretches_.end(),
                                [&](const Stretch& stretch) { return stretch.span.start >= reading.time; });
  // Only so much of a stretch had passed at the time of the reading.
  const auto room_in = [&](const StateSpan& span) { return std::min(span.blocked(), reading.time - span.start); };
  Nanoseconds amount = reading.increase + left_over_;
  Nanoseconds room{};
  for (auto stretch = stretches_.begin(); stretch != end; ++stretch) {
    const Nanoseconds known = std::min({amount, stretch->unconfirmed, reading.time - stretch->span.start});
    stretch->unconfirmed -= known;
    amount -= known;
    room += room_in(stretch->span);
  }
  const Nanoseconds shared = std::min(amount, room);
  for (auto stretch = stretches_.begin(); stretch != end && shared > 0ns; ++stretch) {
    stretch->span.runnable += in_proportion(shared, room_in(stretch->span), room);
  }
  left_over_ = std::min(amount - shared, most_left_over);
}

void StateLedger::settle(bool all, std::vector<StateSpan>& out) {
  const auto give_until = [&](Nanoseconds time) {
    for (; !stretches_.empty() && stretches_.front().span.end() <= time; stretches_.pop_front()) {
      out.push_back(stretches_.front().span);
    }
  };
  // A reading waits until the stretch that was in progress at its time is complete.
  for (; !readings_.empty() && !stretches_.empty(); readings_.pop_front()) {
    if (!all && stretches_.back().span.end() < readings_.front().time) break;
    share_out(readings_.front());
    give_until(readings_.front().time);
  }
  if (all || stretches_.size() > most_held) give_until(Nanoseconds::max());
}

}  // namespace frametap::inline collect
