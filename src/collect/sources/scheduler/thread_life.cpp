#include "collect/sources/scheduler/thread_life.h"

#include <algorithm>
#include <utility>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds usual_stretch = 100ms;
constexpr Nanoseconds longest_stretch = 2s;
/// Of a reading from outside: a scheduler tick.
constexpr Nanoseconds usual_lag = 10ms;
/// A stretch is all in one state but for this much. A cut at every switch would store each wake-up of an idle thread.
constexpr Nanoseconds most_in_other_states = 500us;

ThreadLife::Mark own_cut(Nanoseconds time) { return {time, no_name, std::nullopt, true}; }

StateSpan extended(StateSpan span, ThreadLife::State state, Nanoseconds length) {
  span.duration += length;
  if (state == ThreadLife::State::running) span.running += length;
  if (state == ThreadLife::State::preempted) span.runnable += length;
  return span;
}

}  // namespace

void ThreadLife::add_switch(Nanoseconds time, State state) {
  if (state_) return switches_.push_back({time, state});
  state_ = state;
  reached_ = std::max(time, reached_.value_or(time));
}

void ThreadLife::add_reading(Nanoseconds time, SchedulerStatistics statistics) {
  // How long it had been blocked before it was first seen is not known, and is left out.
  if (!reached_) reached_ = std::max(0ns, time - statistics.running - statistics.runnable);
  const SchedulerStatistics before = latest_ ? latest_->statistics : SchedulerStatistics{};
  if (!is_marked_ && !state_ && (!latest_ || before.running != statistics.running)) {
    // A wait for a CPU is counted only when it is over, and so may have begun before the last idle readings.
    const Nanoseconds active = statistics.running - before.running + statistics.runnable - before.runnable;
    if (latest_) edges_.push_back({std::min(latest_->time, time - active), before.running});
    edges_.push_back({time, statistics.running});
  }
  if (!latest_ || before.running != statistics.running) last_active_ = {time, statistics};
  latest_ = {time, statistics};
  ledger_.add_reading(time, statistics.runnable);
}

void ThreadLife::add_stretch(StateSpan span, const Mark& mark) {
  span.spinning = std::chrono::duration_cast<Nanoseconds>(span.running * mark.polling_share);
  span.for_producer = mark.for_producer && span.inside != no_name;
  reached_ = mark.time;
  ledger_.add(span);
}

void ThreadLife::cut_by_switches(const Mark& mark) {
  const Nanoseconds time = mark.time;
  if (!state_ || !reached_ || time <= *reached_) return;
  // What is known of a call, or of a loop of polls, is known only of the whole.
  const bool may_be_split = inside_ == no_name && mark.polling_share == 0;
  StateSpan span{{}, inside_, *reached_};
  State state = *state_;
  for (;;) {
    const bool switches = !switches_.empty() && switches_.front().time <= time;
    const Nanoseconds length = std::max(0ns, (switches ? switches_.front().time : time) - span.end());
    StateSpan longer = extended(span, state, length);
    const Nanoseconds in_main_state = std::max({longer.running, longer.runnable, longer.blocked()});
    if (may_be_split && longer.duration - in_main_state > most_in_other_states) {
      ledger_.add(span);
      longer = extended({{}, no_name, span.end()}, state, length);
    }
    span = longer;
    if (!switches) break;
    state = switches_.front().state;
    switches_.pop_front();
  }
  state_ = state;
  add_stretch(span, mark);
}

void ThreadLife::cut_at_readings(Nanoseconds until) {
  for (const Edge& edge : std::exchange(edges_, {})) {
    if (edge.time < until && !state_) cut_by_cpu_time(own_cut(edge.time), edge.cpu_time);
  }
}

void ThreadLife::cut_by_cpu_time(const Mark& mark, Nanoseconds cpu_time) {
  const Nanoseconds time = mark.time;
  const Nanoseconds start = reached_.value_or(std::max(0ns, time - cpu_time));
  if (time <= start) return;
  StateSpan span{{}, inside_, start, time - start};
  // What does not fit goes into the next stretch, as far as the clocks' error explains it: a reading from outside lags
  // by up to a scheduler tick. The rest is from before the thread was first seen.
  span.running = std::clamp(cpu_time - cpu_time_, 0ns, span.duration);
  cpu_time_ = std::max(cpu_time_ + span.running, cpu_time - (is_marked_ ? Nanoseconds(20us) : usual_lag));
  if (!mark.has_slept) span.runnable = span.duration - span.running;
  add_stretch(span, mark);
}

void ThreadLife::advance(Nanoseconds now, bool is_last, std::vector<StateSpan>& out) {
  if (!marks_.empty() && !is_marked_) {
    cut_at_readings(marks_.front().time);
    is_marked_ = true;
  }
  for (const Mark& mark : marks_) {
    if (mark.cpu_time) {
      cut_by_cpu_time(mark, *mark.cpu_time);
    } else {
      cut_by_switches(mark);
    }
    inside_ = mark.entered;
  }
  marks_.clear();

  // A thread's own marks are exact, so such a thread is left to itself for longer. And a cut is made where the thread
  // has just run, if it can be: one in the middle of a wait for a CPU would leave the first part looking blocked.
  const bool must_cut = is_last || (reached_ && now - *reached_ >= longest_stretch);
  const auto is_due = [&](Nanoseconds time) {
    return must_cut || (!is_marked_ && reached_ && time - *reached_ >= usual_stretch);
  };
  if (state_) {
    const Switch last = switches_.empty() ? Switch{0ns, *state_} : switches_.back();
    if (is_due(now)) cut_by_switches(own_cut(must_cut || last.state != State::blocked ? now : last.time));
  } else if (latest_ && last_active_ && is_due(latest_->time)) {
    cut_at_readings(Nanoseconds::max());
    cut_by_cpu_time(own_cut(last_active_->time), last_active_->statistics.running);
    if (must_cut && (is_last || now - reached_.value_or(now) >= longest_stretch))
      cut_by_cpu_time(own_cut(latest_->time), latest_->statistics.running);
  }
  ledger_.settle(is_last, out);
}

}  // namespace frametap::inline collect
