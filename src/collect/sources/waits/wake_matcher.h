// Decides which of the wake-ups on an object ended a wait. Both come in order of time, a wait by its end.
#pragma once

#include <deque>
#include <map>

#include "collect/sources/waits/waitables.h"
#include "model/waits.h"

namespace frametap::inline collect {

class WakeMatcher {
 public:
  struct Wake {
    ThreadId thread{};
    Nanoseconds time{};
    std::uint8_t flags = 0;  ///< Of wire::Waitable.
    bool is_taken = false;   ///< It was for one waiter, and has woken one.
  };
  struct Sought {
    WaitKey key;
    WaitKey mutex;  ///< That of a condition variable.
    bool is_lock = false;
    bool is_lasting = false;
  };

  void add(WaitKey key, Wake wake);
  /// Fills in the waker, and returns false if there is none.
  bool match(const Sought& sought, Wait& wait);
  /// Drops the objects that have been idle since then.
  void forget_before(Nanoseconds time);

 private:
  struct Channel {
    std::deque<Wake> wakes;
    std::map<ThreadId, Nanoseconds> wait_ends;  ///< Of each thread's last wait.
  };

  static Wake* choose(Channel& channel, const Sought& sought, const Wait& wait);
  void follow_mutex(const Channel& condition, WaitKey mutex, Wait& wait) const;

  std::map<WaitKey, Channel> channels_;
};

}  // namespace frametap::inline collect
