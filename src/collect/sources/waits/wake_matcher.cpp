#include "collect/sources/waits/wake_matcher.h"

#include <algorithm>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_wakes = 256;
constexpr std::size_t most_channels = 20'000;

}  // namespace

void WakeMatcher::add(WaitKey key, Wake wake) {
  if (channels_.size() >= most_channels) forget_before(wake.time - 10ms);
  std::deque<Wake>& wakes = channels_[key].wakes;
  if (wakes.size() == most_wakes) wakes.pop_front();
  wakes.push_back(wake);
}

WakeMatcher::Wake* WakeMatcher::choose(Channel& channel, const Sought& sought, const Wait& wait) {
  const auto inside = std::ranges::lower_bound(channel.wakes, wait.span.start, {}, &Wake::time);
  // A lock is got after its last unlock, and a large transfer ends with the last piece.
  const bool wants_last = sought.is_lock || sought.is_lasting || sought.key.for_room;
  Wake* chosen = nullptr;
  for (auto wake = inside; wake != channel.wakes.end() && wake->time <= wait.span.end(); ++wake) {
    if (wake->thread == wait.span.thread || wake->is_taken) continue;
    // A thread that did not have to wait may have taken a semaphore's earlier post.
    const bool is_stale =
        chosen != nullptr && sought.key.kind == wire::Waitable::Kind::semaphore && wake->time - chosen->time > 10ms;
    if (chosen == nullptr || wants_last || is_stale) chosen = &*wake;
  }
  if (chosen != nullptr || inside == channel.wakes.begin()) return chosen;
  // A large transfer that began earlier may still be going on.
  Wake& earlier = *std::prev(inside);
  return (earlier.flags & wire::Waitable::lasting) != 0 && earlier.thread != wait.span.thread ? &earlier : nullptr;
}

/// A thread that a condition variable has woken needs its mutex too. That may be held for long after the signal.
void WakeMatcher::follow_mutex(const Channel& condition, WaitKey mutex, Wait& wait) const {
  const auto found = channels_.find(mutex);
  if (found == channels_.end() || found->second.wakes.back().time <= wait.woken) return;
  const Wake& unlock = found->second.wakes.back();
  if (unlock.thread == wait.span.thread || unlock.time > wait.span.end()) return;
  if (unlock.thread != wait.waker) {
    // Other waiters of the same signal pass the mutex on at once, and are late only for want of a CPU.
    const auto its_wait = condition.wait_ends.find(unlock.thread);
    if (unlock.time - wait.woken < 1ms || wait.span.end() - unlock.time > 200us ||
        (its_wait != condition.wait_ends.end() && unlock.time - its_wait->second < 500us))
      return;
    wait.end = Wait::End::unlock;
  }
  wait.waker = unlock.thread;
  wait.woken = unlock.time;
}

bool WakeMatcher::match(const Sought& sought, Wait& wait) {
  const auto found = channels_.find(sought.key);
  if (found == channels_.end()) return false;
  Channel& channel = found->second;
  if (channel.wait_ends.size() > most_wakes) channel.wait_ends.clear();
  const Nanoseconds last_end = std::exchange(channel.wait_ends[wait.span.thread], wait.span.end());
  Wake* wake = choose(channel, sought, wait);
  if (wake == nullptr) return false;

  const wire::Waitable object{.kind = sought.key.kind, .flags = wake->flags};
  const bool is_earlier = wake->time < wait.span.start;
  wake->is_taken = !sought.is_lock && !object.is_channel() && !object.has(wire::Waitable::for_all);
  wait.end = sought.is_lock ? Wait::End::unlock : Wait::End::signal;
  wait.waker = wake->thread;
  wait.woken = is_earlier ? wait.span.end() : wake->time;
  // Nothing that is written to a pipe or a socket is missed, and no thread can pass a barrier by.
  if (object.kind != wire::Waitable::Kind::pipe && object.kind != wire::Waitable::Kind::socket &&
      object.kind != wire::Waitable::Kind::barrier) {
    for (auto other = std::ranges::upper_bound(channel.wakes, last_end, {}, &Wake::time);
         other != channel.wakes.end() && other->time < wait.span.start && !wait.has_missed_signals; ++other)
      wait.has_missed_signals = other->thread == wait.waker;
  }
  if (object.kind == wire::Waitable::Kind::condition && !sought.is_lock) follow_mutex(channel, sought.mutex, wait);
  return true;
}

void WakeMatcher::forget_before(Nanoseconds time) {
  std::erase_if(channels_, [time](const auto& entry) { return entry.second.wakes.back().time < time; });
}

}  // namespace frametap::inline collect
