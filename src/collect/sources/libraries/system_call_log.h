// The source of the app's system calls.
#pragma once

#include <map>

#include "collect/source.h"
#include "collect/sources/scheduler/thread_states.h"
#include "system/system_calls.h"

namespace frametap::inline collect {

class SystemCallLog final : public Source {
 public:
  SystemCallLog(Target& target, ThreadStates& states, SystemCalls calls)
      : target_(target), states_(states), calls_(std::move(calls)) {}

  void add_thread(const Thread& thread, ThreadId id, bool is_visible) override;
  void take(const Note& note) override;
  void poll(Nanoseconds now) override;
  void flush() override;
  void finish() override { settle_until(Nanoseconds::max()); }
  [[nodiscard]] bool is_reading(ProcessId process) const override;
  void forget(ProcessId process) override;

 private:
  struct Caller {
    std::optional<SystemCalls::Event> entered;
    std::optional<ThreadId> id;
    SpanBatch pending;
  };

  void settle_until(Nanoseconds time);
  void settle(const SystemCalls::Event& event);

  Target& target_;
  ThreadStates& states_;
  SystemCalls calls_;
  /// A thread may leave a call on another CPU than it entered on, so the events are held for a while and then sorted.
  std::vector<SystemCalls::Event> held_;
  std::map<std::pair<pid_t, pid_t>, Caller> callers_;
  std::map<ProcessId, pid_t> pids_;
  std::map<std::uint64_t, std::uint64_t> recorders_;  ///< The start of each one's code, by its end.
  std::map<std::int64_t, NameId> names_;
  Nanoseconds next_settling_{};
};

}  // namespace frametap::inline collect
