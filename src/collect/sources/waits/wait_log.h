// The source of the app's waits, each with the thread that ended it, and of the files that its slow calls worked on.
#pragma once

#include <map>
#include <vector>

#include <optional>
#include "collect/source.h"
#include "collect/sources/scheduler/thread_states.h"
#include "collect/sources/waits/waitables.h"
#include "collect/sources/waits/wake_matcher.h"
#include "wire/whereabouts.h"

namespace frametap::inline collect {

class WaitLog final : public Source {
 public:
  WaitLog(Target& target, ThreadStates& states) : target_(target), states_(states), waitables_(target) {}

  /// The wait that a thread is in now, if it is one for a lock or a signal. A mutex's holder stands as its waker.
  std::optional<Wait> unfinished_wait(const Thread& thread, ThreadId id, const wire::Whereabouts& place,
                                      Nanoseconds now);

  void take(const Note& note) override;
  void poll(Nanoseconds now) override;
  void finish() override { settle_until(Nanoseconds::max()); }
  void forget(ProcessId process) override;

 private:
  struct PendingWake {
    WaitKey key;
    WakeMatcher::Wake wake;
  };
  struct PendingWait {
    Wait row;
    WakeMatcher::Sought sought;
    bool is_ready;  ///< It neither timed out nor failed.
    pid_t pid;
    std::int32_t number;
  };

  void take_wait(const Note& note, const wire::WaitNote& wait);
  void take_file_use(const Note& note);
  void settle_until(Nanoseconds time);
  void settle(const PendingWake& pending);
  void settle(PendingWait& pending);
  /// Writes who created the thread, once it is known which thread has the handle.
  void write_start(WaitKey handle, ThreadId thread);

  Target& target_;
  ThreadStates& states_;
  Waitables waitables_;
  WakeMatcher matcher_;
  /// Threads' notes arrive in any order, so these are held for a while and then sorted.
  std::vector<PendingWake> wakes_;
  std::vector<PendingWait> waits_;
  std::map<WaitKey, WakeMatcher::Wake> starts_;
  Nanoseconds next_settling_{};
  Nanoseconds next_cleaning_{};
};

}  // namespace frametap::inline collect
