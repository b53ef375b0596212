// Decides when a run is over: passes signals on, ends the app at a limit, and waits for what it left behind.
#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "launch/app.h"
#include "launch/signals.h"
#include "model/run_info.h"

namespace frametap::inline launch {

class Supervisor {
 public:
  Supervisor(App& app, Signals& signals, bool waits_for_all)
      : app_(app), signals_(signals), waits_for_all_(waits_for_all) {
    app_.take_group_signals();
  }

  /// Deals with signals and deadlines. Call it at least every few milliseconds.
  void update(Nanoseconds now);

  /// Sends `signal` to all of the app, and SIGKILL to what lingers.
  void end_app(int signal, Nanoseconds now);
  [[nodiscard]] bool is_ending_app() const { return kill_at_.has_value(); }

  /// Says whether the processes that outlive the first are daemons. Those get a moment to end, and are then left
  /// running.
  void take_leftovers_as_daemons(bool are_daemons) { has_only_daemons_ = are_daemons; }
  [[nodiscard]] bool has_app_failed() const { return app_.status().value_or(0) != 0; }

  /// Whether the first process has failed, though nobody had told it to end.
  [[nodiscard]] bool has_app_crashed() const;
  /// Whether the app has been told to end since the last call, by a signal such as Ctrl-C's.
  bool take_interrupt() { return std::exchange(has_new_interrupt_, false); }

  /// Whether it has a signal that it is about to pass on, or has passed on one that tells the app to end.
  [[nodiscard]] bool is_interrupted() const { return !held_.empty() || interrupted_at_; }
  [[nodiscard]] bool is_over() const { return is_over_; }

  /// These are for a run that is over.
  [[nodiscard]] int exit_status() const;
  [[nodiscard]] bool ended_by_ctrl_c() const;
  [[nodiscard]] ExitStatus ending() const;
  [[nodiscard]] const std::vector<RunningProcess>& left_running() const { return left_running_; }

 private:
  void pass_on(Signals::Received signal, bool went_to_group, Nanoseconds now);
  void pass_on_held(Nanoseconds now);
  void check_leftovers(Nanoseconds now);

  App& app_;
  Signals& signals_;
  bool waits_for_all_;
  bool has_only_daemons_ = false;
  bool is_over_ = false;
  bool ended_at_limit_ = false;
  std::vector<Signals::Received> held_;  ///< Until it is clear whether they went to the whole group.
  Nanoseconds held_since_{};
  std::uint64_t group_signals_ = 0;  ///< The latest that did.
  Nanoseconds group_signalled_at_{};
  std::optional<Nanoseconds> kill_at_;
  std::optional<Nanoseconds> interrupted_at_;
  int last_signal_ = 0;  ///< The one at interrupted_at_.
  std::optional<Nanoseconds> first_ended_at_;
  Nanoseconds next_check_{};
  std::vector<RunningProcess> left_running_;
  bool has_new_interrupt_ = false;
  bool got_ctrl_c_ = false;
  bool has_offered_kill_ = false;
  bool has_named_leftovers_ = false;
};

}  // namespace frametap::inline launch
