// Tells for how long llvmpipe's threads were drawing. They are that driver's GPU, and its timestamps miss much of their
// work: all tiles but the last, and whatever the driver has sent to them on its own before the app's flush.
#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <optional>
#include <string_view>

#include "model/capture.h"

namespace frametap::inline collect {

class Rasterizers {
 public:
  static bool has_such_a_name(std::string_view thread) { return thread.starts_with("llvmpipe-"); }

  /// A thread has either switches or readings. It is at work while it runs or waits for a CPU.
  void add_switch(pid_t pid, pid_t tid, Nanoseconds time, bool is_at_work);
  void add_reading(pid_t pid, pid_t tid, Nanoseconds time, Nanoseconds at_work);
  void forget(pid_t pid, pid_t tid);

  /// Every switch up to this time has been added, or every thread has been read since.
  void set_known_until(Nanoseconds time) { known_until_ = time; }
  [[nodiscard]] Nanoseconds known_until() const { return known_until_; }

  [[nodiscard]] bool are_in(pid_t pid) const { return processes_.contains(pid); }
  /// Of the process's busiest thread. They all work on one scene at a time, and it lasts until the last is done.
  [[nodiscard]] Nanoseconds at_work(pid_t pid, Nanoseconds from, Nanoseconds to) const;

 private:
  /// A thread's running total of work.
  struct History {
    struct Point {
      Nanoseconds time;
      Nanoseconds total;
    };
    std::deque<Point> points;
    bool is_at_work = false;  ///< After the last point.

    void add(Point point);
    [[nodiscard]] Nanoseconds at(Nanoseconds time) const;
  };

  std::map<pid_t, std::map<pid_t, History>> processes_;
  Nanoseconds known_until_{};
};

}  // namespace frametap::inline collect
