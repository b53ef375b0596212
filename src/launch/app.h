// The profiled app and all that it starts. It stays in frametap's process group, so the terminal treats it as it
// would without frametap: it can read, and Ctrl-C and Ctrl-Z reach it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "launch/environment.h"
#include "launch/group_witness.h"
#include "launch/output_watch.h"
#include "launch/signals.h"
#include "system/process_tree.h"

namespace frametap::inline launch {

/// The app cannot be run (126) or found (127).
class LaunchError : public Error {
 public:
  LaunchError(const std::string& message, int status) : Error(message), exit_status(status) {}
  int exit_status;
};

class App {
 public:
  /// Makes the process, so that its id is known, and holds it back until start().
  App(const std::string& program, const std::vector<std::string>& command, const Environment& environment,
      const Signals& signals, const std::optional<OutputWatch>& watch);
  /// Ends a process that was never started. A running app is left to run.
  ~App();
  App(const App&) = delete;
  App& operator=(const App&) = delete;

  /// Throws LaunchError.
  void start();

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Collects the processes that have ended.
  void reap();
  /// As from waitpid, once the first process has ended.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  /// The app's processes that still run, orphans included.
  [[nodiscard]] std::vector<RunningProcess> processes() const;
  [[nodiscard]] bool has_process(pid_t pid) const;
  /// Of the first process.
  [[nodiscard]] bool ignores(int signal) const { return !status_ && ignores_signal(pid_, signal); }
  /// The signals that its process group has been sent since the last call, from bit 0 for signal 1.
  std::uint64_t take_group_signals();
  /// Whether the first process has left frametap's group. Without frametap, it might have led that group.
  [[nodiscard]] bool has_left_group() const;

  void signal_first(int number) const;
  void signal_all(int number, bool spares_group = false) const;

 private:
  std::string name_;
  /// Children that the shell left to frametap by exec, such as those behind a redirection.
  std::vector<RunningProcess> strangers_;
  pid_t pid_ = -1;
  Descriptor link_;
  std::optional<int> status_;
  std::optional<GroupWitness> witness_;
};

}  // namespace frametap::inline launch
