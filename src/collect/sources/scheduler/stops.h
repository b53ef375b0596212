// Notices when a process that makes frames is stopped, as by Ctrl-Z, a debugger or a paused container. Whatever its
// threads and the GPU were in the middle of would otherwise seem to have taken all that time.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "model/capture.h"

namespace frametap::inline collect {

class Stops {
 public:
  /// Handles SIGCONT from now on, so the app must have been started.
  Stops();

  /// The thread has ended a frame.
  void follow(pid_t pid, pid_t tid, Nanoseconds time);

  /// frametap has slept for so long, and meant to for a few milliseconds at most.
  void add_sleep(Nanoseconds time) { sleep_ = time; }

  /// Call it before the app's latest records are read.
  void look(Nanoseconds now);
  /// Call it after they have been. Returns the stops that are over, which is every one with `is_last`.
  std::vector<Stop> take_ended(bool is_last);

  /// Whether most of a stop lies between these times.
  [[nodiscard]] bool interrupt(pid_t pid, Nanoseconds start, Nanoseconds end) const;
  [[nodiscard]] bool is_stopped(pid_t pid) const;

 private:
  struct Process {
    pid_t tid = 0;
    Nanoseconds last_frame{};
    Nanoseconds last_look{};
    Nanoseconds activity{};  ///< At that look, for how long its thread had run or waited for a CPU.
    std::optional<Stop> current;
    std::vector<Stop> recent;
    std::size_t taken = 0;  ///< Of `recent`.

    void end_stop();
  };

  void look_at_self(Nanoseconds now);

  std::map<pid_t, Process> processes_;
  Nanoseconds last_look_{};
  Nanoseconds sleep_{};
  /// For how long frametap had run or waited for a CPU, and when that was read.
  Nanoseconds own_activity_{};
  Nanoseconds own_reading_{};
};

}  // namespace frametap::inline collect
