// Cuts one thread's life into stretches, at the edges of its blocking calls and of its frames, and where its state
// changes.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "collect/sources/scheduler/state_ledger.h"
#include "system/scheduler.h"

namespace frametap::inline collect {

class ThreadLife {
 public:
  enum class State { running, preempted, blocked };

  /// From wire::ThreadMark.
  struct Mark {
    Nanoseconds time;
    NameId entered;
    std::optional<Nanoseconds> cpu_time;
    bool has_slept;
    /// These two are about the stretch that the mark ends.
    double polling_share = 0;
    bool for_producer = false;
  };

  void add_switch(Nanoseconds time, State state);
  void add_mark(const Mark& mark) { marks_.push_back(mark); }
  void add_reading(Nanoseconds time, SchedulerStatistics statistics);

  /// Every switch up to `now` must have been added. With `is_last`, all that is known is given out.
  /// The stretches do not name their thread.
  void advance(Nanoseconds now, bool is_last, std::vector<StateSpan>& out);

  /// Whether its stretches are so short that it needs frequent readings.
  [[nodiscard]] bool is_marked() const { return is_marked_; }

 private:
  struct Switch {
    Nanoseconds time;
    State state;
  };
  struct Reading {
    Nanoseconds time;
    SchedulerStatistics statistics;
  };

  struct Edge {
    Nanoseconds time;
    Nanoseconds cpu_time;
  };

  /// A cut that the collector makes by itself is a mark that knows nothing of its stretch.
  void cut_by_switches(const Mark& mark);
  void cut_by_cpu_time(const Mark& mark, Nanoseconds cpu_time);
  void cut_at_readings(Nanoseconds until);
  void add_stretch(StateSpan span, const Mark& mark);

  std::optional<Nanoseconds> reached_;
  NameId inside_ = no_name;
  bool is_marked_ = false;
  std::vector<Mark> marks_;
  StateLedger ledger_;

  std::optional<State> state_;  ///< At reached_, if the thread's switches are seen.
  std::deque<Switch> switches_;

  Nanoseconds cpu_time_{};  ///< As much as has been put into stretches.
  /// Where readings showed a change. They wait to be cut at, since the thread's first marks may still be on their way.
  std::vector<Edge> edges_;
  std::optional<Reading> latest_;
  std::optional<Reading> last_active_;  ///< The latest before which it had run.
};

}  // namespace frametap::inline collect
