// Follows the state of every thread in the app's processes, whether or not it makes a recorded call.
#pragma once

#include <map>
#include <optional>

#include "collect/source.h"
#include "collect/sources/scheduler/thread_life.h"
#include "system/context_switches.h"

namespace frametap::inline collect {

class ThreadStates final : public Source {
 public:
  /// How a recorded thread is known here: by its tid or, in another PID namespace, by a negative number.
  using Key = std::int64_t;

  ThreadStates(Target& target, wire::StateSource source, std::optional<ContextSwitches> switches);

  /// A thread has made its first recorded call. Returns its id, which it may have had for a while.
  std::pair<Key, ThreadId> begin(const Thread& thread, bool has_foreign_ids);
  /// It has exited, or run another program.
  void end(Key key, ThreadId id);
  /// Nothing unless it is followed, and the recorder is in its process.
  std::optional<ThreadId> id_of(pid_t pid, Key key);

  /// The same for one that has just been joined, and may have been too short-lived to be noticed.
  std::optional<ThreadId> id_of_joined(pid_t pid, Key key);

  /// Writes all that is known up to a time a moment ago, even of threads that have long been in one state.
  void catch_up(Nanoseconds time);

  void take(const Note& note) override;
  void poll(Nanoseconds now) override { last_round_ = now, update(false); }
  void finish() override { update(true); }

 private:
  struct Followed {
    pid_t pid = 0;
    std::string name;
    std::optional<ThreadId> id;
    bool is_recorded = false;  ///< Then the collector keeps its name up to date.
    std::optional<Nanoseconds> ended;
    bool is_settled = false;  ///< All of it is written. It is kept for as long as it may be heard of again.
    ThreadLife life;
  };

  void add_mark(Key key, const ThreadLife::Mark& mark);
  void update(bool is_last);
  void take_switches(Nanoseconds monotonic);
  void discover_threads();
  void read_statistics(bool of_all);
  void rename(Key key, Followed& thread, const std::string& name);
  void advance(Key key, Followed& thread, Nanoseconds now, bool is_last);

  Target& target_;
  bool is_on_;
  bool has_statistics_;
  std::optional<ContextSwitches> switches_;
  std::map<Key, Followed> threads_;
  std::map<pid_t, Thread> processes_;  ///< Those that the recorder is in, each with one of its threads.
  Nanoseconds last_round_{};
  Nanoseconds next_scan_{};
  Nanoseconds next_reading_{};
  std::uint64_t scans_ = 0;
  std::vector<StateSpan> settled_;
};

}  // namespace frametap::inline collect
