// Finds the recordings on this machine, and asks one for its live state.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "base/file.h"

namespace frametap::live {

class Client {
 public:
  /// For the pid of the app, of a wrapper or of frametap itself. With none, there must be just one recording.
  /// If there is none yet, it gets `time_to_start`.
  explicit Client(std::optional<pid_t> pid, std::chrono::milliseconds time_to_start = {});

  /// Nothing once the recording has ended. Throws Error if frametap does not answer.
  std::optional<std::string> ask(const std::string& request);

  /// The same for a save, which may take long. If `file` is open, the recording is written to that.
  std::optional<std::string> save(const Descriptor& file);
  [[nodiscard]] pid_t collector() const { return collector_; }

 private:
  std::optional<std::string> exchange(std::string line, const Descriptor& file, int patience_ms);

  Descriptor socket_;
  pid_t collector_ = 0;
};

}  // namespace frametap::live
