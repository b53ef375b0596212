// One worker, bare or under `frametap profile`, as `frametap check` sees it. A driver can harm only that process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <nlohmann/json_fwd.hpp>

#include "base/file.h"
#include "check/check.h"

namespace frametap::inline check {

using Deadline = std::chrono::steady_clock::time_point;

/// Why a worker did not do what it was asked. It is of no more use after any of these but `unable`.
struct Setback {
  enum class Kind { unable, failed, hung, out_of_time };

  Kind kind;
  std::string text;
};

class Session {
 public:
  enum class Kind { profiled, bare };

  /// Throws Error if frametap itself cannot start or record, and Setback if the time is up.
  Session(const Subject& subject, Kind kind, Deadline deadline);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // These two throw Setback. A driver has hung if it is silent for `patience` while it starts. After that it gets a few
  // times as long as it took to start, which is long on a slow or busy machine.

  /// Without `units`, the worker calibrates itself. Returns those that it uses.
  std::int64_t open(bool has_window, Nanoseconds patience, std::optional<std::int64_t> units = {});
  Observed run(const Check& check);

  /// Ends the worker, and opens what was recorded of it, even if it crashed.
  std::unique_ptr<CaptureReader> finish();

 private:
  void start(const std::vector<std::string>& command);
  nlohmann::json next_message();
  nlohmann::json ask(const nlohmann::json& request);
  /// Returns how the worker ended, in words.
  std::string end();

  const Subject& subject_;
  Deadline deadline_;
  Nanoseconds patience_ = Nanoseconds::max();
  Descriptor socket_;
  Descriptor log_;
  Descriptor capture_;
  pid_t child_ = -1;
  pid_t busy_worker_ = -1;  ///< It is set while the worker owes an answer.
  pid_t worker_ = -1;
};

}  // namespace frametap::inline check
