// Takes the signals that would end frametap, as events to read, so that it outlives the app and completes the capture.
#pragma once

#include <csignal>
#include <optional>

#include "base/file.h"

namespace frametap::inline launch {

class Signals {
 public:
  struct Received {
    int number;
    bool from_terminal;  ///< The whole foreground process group got it, so the app has it too.
    pid_t sender;
  };

  Signals();
  /// Drops what has not been read, and restores the signals.
  ~Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  [[nodiscard]] const Descriptor& descriptor() const { return events_; }
  std::optional<Received> next();

  /// Gives this process the mask and dispositions that frametap was started with.
  void restore() const;

 private:
  sigset_t original_mask_{};
  struct sigaction original_child_action_ {};
  Descriptor events_;
};

}  // namespace frametap::inline launch
