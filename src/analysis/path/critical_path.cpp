#include "analysis/path/critical_path.h"

#include <algorithm>
#include <map>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_held_waits = 700'000;
constexpr std::size_t most_waiters = 64;
constexpr std::size_t most_hops = 20'000;
/// A shorter wait says nothing of which thread is ahead of which.
constexpr Nanoseconds telling_wait = 200us;
/// A thread that waits again this soon has only looked whether its wait is over.
constexpr Nanoseconds brief_look = 100us;

}  // namespace

WaitGraph::WaitGraph(const CaptureReader& reader, std::span<const Interval> frames, std::span<const Interval> further)
    : waits_(reader.capture().threads.size()) {
  if (frames.empty() && further.empty()) return;
  Windows<Interval> wanted;
  for (const std::size_t rank : {0, 1}) {
    std::vector<Interval> all;
    for (const Interval& frame : rank == 0 ? frames : further) all.push_back({frame.begin - frame.length(), frame.end});
    std::ranges::sort(all, {}, &Interval::begin);
    for (auto next = all.begin(); next != all.end();) {
      Interval joined = *next++;
      for (; next != all.end() && next->begin <= joined.end; ++next) joined.end = std::max(joined.end, next->end);
      wanted.add(rank, joined);
    }
  }
  wanted.seal();
  std::size_t counts[2] = {};
  for_each_row<Wait>(reader, [&](const Wait& wait) {
    bool is_wanted = wait.inside != no_name;
    for (std::size_t rank = 0; rank < 2 && !is_wanted; ++rank) {
      wanted.for_overlapping(rank, wait.span.start, wait.span.end() + 1ns, [&](Interval) { is_wanted = true; });
      if (is_wanted && counts[rank]++ < most_held_waits) waits_[wait.span.thread].push_back(wait);
    }
  });
  for (std::vector<Wait>& waits : waits_) {
    std::ranges::sort(waits, {}, [](const Wait& wait) { return wait.span.end(); });
    if (!waits.empty()) threads_.push_back(waits.front().span.thread);
    // A signal handler may wait inside a wait. Only the one that ends first is kept.
    Nanoseconds reached = Nanoseconds::min();
    std::erase_if(waits,
                  [&](const Wait& wait) { return wait.span.start < reached || (reached = wait.span.end(), false); });
  }
}

std::span<const Wait> WaitGraph::waits_of(ThreadId thread, Interval time) const {
  const std::vector<Wait>& waits = waits_[thread];
  const auto first = std::ranges::partition_point(waits, [&](const Wait& it) { return it.span.end() <= time.begin; });
  return {first, std::partition_point(first, waits.end(), [&](const Wait& it) { return it.span.start < time.end; })};
}

std::vector<Wait> waits_left_in(const CaptureReader& reader, ThreadId thread, Nanoseconds time) {
  constexpr std::size_t fewest_signals = 3;
  std::map<ThreadId, Wait> left;
  std::map<NameId, std::map<ThreadId, std::size_t>> signallers;
  for_each_row<Wait>(reader, [&](const Wait& wait) {
    if (std::chrono::abs(wait.span.end() - time) < 10us) left[wait.span.thread] = wait;
    if (wait.span.thread == thread && wait.end == Wait::End::signal) ++signallers[wait.object][wait.waker];
  });
  std::vector<Wait> chain;
  for (auto next = left.extract(thread); !next.empty() && chain.emplace_back(next.mapped()).has_waker();)
    next = left.extract(chain.back().waker);
  if (chain.size() != 1 || chain.front().has_waker()) return chain;
  if (const auto& all = signallers[chain.front().object]; all.size() == 1 && all.begin()->second >= fewest_signals)
    chain.front().end = Wait::End::signal, chain.front().waker = all.begin()->first;
  return chain;
}

class WaitGraph::Walk {
 public:
  Walk(const WaitGraph& graph, ThreadId thread, Interval frame, Nanoseconds from)
      : graph_(graph), frame_(frame), thread_(thread), time_(from) {}

  CriticalPath run() && {
    for (std::size_t hops = 0; time_ > frame_.begin; ++hops) {
      if (hops == most_hops) {
        return_to(0);
        stay_until(frame_.begin);
      } else {
        advance();
      }
    }
    std::ranges::reverse(path_);
    return std::move(path_);
  }

 private:
  /// A thread whose wait the walk has followed.
  struct Waiter {
    const Wait* wait;
    Nanoseconds since;
    bool is_bounded;  ///< The walk comes back to it at `since`.
  };

  [[nodiscard]] const Wait* last_wait_before(ThreadId thread, Nanoseconds time) const {
    const std::vector<Wait>& waits = graph_.waits_[thread];
    const auto next = std::ranges::partition_point(waits, [&](const Wait& it) {
      return it.span.start < time || (it.span.start == time && it.end == Wait::End::start);
    });
    return next != waits.begin() ? &*std::prev(next) : nullptr;
  }

  [[nodiscard]] const Wait* wait_before(const Wait& wait) const {
    return &wait != graph_.waits_[wait.span.thread].data() ? &wait - 1 : nullptr;
  }

  /// A wait that times out or wakes for nothing and is then made again, as that for the GIL is, counts as one.
  [[nodiscard]] Nanoseconds start_of_waiting(const Wait* wait) const {
    for (const Wait* earlier = nullptr; wait->span.start > frame_.begin && (earlier = wait_before(*wait)) != nullptr;
         wait = earlier) {
      if (earlier->has_waker() || earlier->object != wait->object || wait->object == no_name ||
          wait->span.start - earlier->span.end() > std::max(brief_look, earlier->span.duration / 10))
        break;
    }
    return wait->span.start;
  }

  /// Whether the waker's work from before the wait began led to the wake-up.
  [[nodiscard]] bool was_working_towards(const Wait& wait, Nanoseconds since) const {
    const Nanoseconds length = wait.woken - since;
    if (wait.end != Wait::End::signal || length < telling_wait) return false;
    const Wait* its = last_wait_before(wait.waker, since);
    for (; its != nullptr && its->span.end() >= since - frame_.length(); its = wait_before(*its)) {
      if (its->span.duration >= telling_wait || its->end == Wait::End::start) return true;
    }
    // A thread that never rests is either the slowest stage of a pipeline, or has work of its own and helps in passing.
    return !wait.has_missed_signals && length >= frame_.length() / 5;
  }

  void stay_until(Nanoseconds begin) {
    const PathStep step{{begin, std::min(std::exchange(time_, begin), frame_.end)},
                        thread_,
                        waiters_.empty() ? nullptr : waiters_.back().wait,
                        waiters_.empty() ? nullptr : waiters_.front().wait};
    if (step.length() <= 0ns) return;
    if (!path_.empty() && path_.back().thread == step.thread && path_.back().ended == step.ended) {
      path_.back().begin = step.begin;
    } else {
      path_.push_back(step);
    }
  }

  void return_to(std::size_t waiter) {
    if (waiter < waiters_.size()) thread_ = waiters_[waiter].wait->span.thread;
    waiters_.resize(waiter);
  }

  void follow(const Wait& wait, Nanoseconds limit) {
    const Nanoseconds since = start_of_waiting(&wait);
    const bool is_start = wait.end == Wait::End::start;
    const bool is_bounded = !is_start && !was_working_towards(wait, since);
    const auto known = std::ranges::find(waiters_, wait.waker, [](const Waiter& it) { return it.wait->span.thread; });
    // Threads cannot all be waiting for each other, so some record is wrong. The time stays in this wait, unexplained.
    if (wait.waker == thread_ || (known != waiters_.end() && known->since < time_ && !is_start) ||
        waiters_.size() == most_waiters)
      return stay_until(is_start ? limit : std::max(wait.span.start, limit));
    if (known != waiters_.end() && !is_bounded) return return_to(known - waiters_.begin());
    if (!is_start) waiters_.push_back({&wait, since, is_bounded});
    thread_ = wait.waker;
  }

  void advance() {
    Nanoseconds limit = frame_.begin;
    for (std::size_t at = 0; at < waiters_.size(); ++at) {
      if (!waiters_[at].is_bounded) continue;
      if (waiters_[at].since >= time_) return return_to(at);
      limit = std::max(limit, waiters_[at].since);
    }
    const Wait* wait = last_wait_before(thread_, time_);
    if (wait == nullptr || wait->span.end() < time_)
      return stay_until(wait != nullptr ? std::max(limit, wait->span.end()) : limit);
    if (wait->has_waker()) return time_ > wait->woken ? stay_until(std::max(limit, wait->woken)) : follow(*wait, limit);
    // A thread that sleeps, or waits for the world outside, is not working towards anything.
    if (!waiters_.empty() && wait->span.duration >= telling_wait) {
      if (waiters_.back().since >= time_) return return_to(waiters_.size() - 1);
      limit = std::max(limit, waiters_.back().since);
    }
    stay_until(std::max(limit, wait->span.start));
  }

  const WaitGraph& graph_;
  Interval frame_;
  ThreadId thread_;
  Nanoseconds time_;
  std::vector<Waiter> waiters_;
  CriticalPath path_;
};

CriticalPath WaitGraph::walk(ThreadId thread, Interval frame, Nanoseconds from) const {
  return Walk(*this, thread, frame, from).run();
}

}  // namespace frametap::inline analysis
