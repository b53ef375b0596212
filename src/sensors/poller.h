// Uses the probes in turn, on a thread of its own. If one blocks, another thread goes on with the rest.
#pragma once

#include <memory>

#include "base/time.h"
#include "sensors/probe.h"

namespace frametap::inline sensors {

class SensorPoller {
 public:
  struct Value {
    SensorId id;
    Nanoseconds monotonic;
    double value;
  };
  struct News {
    std::vector<Value> values;
    std::string power_mode;
    std::vector<std::string> failed;   ///< Each is a probe's subject with the reason. It is told once.
    std::vector<std::string> blocked;  ///< So are these subjects.
  };

  explicit SensorPoller(SensorProbe first);
  /// A thread that is stuck in a probe is left behind.
  ~SensorPoller();
  SensorPoller(const SensorPoller&) = delete;
  SensorPoller& operator=(const SensorPoller&) = delete;

  /// What has happened since the last call. A probe's time counts only in these calls, of which there should be one
  /// every `between_looks`, so a process that was stopped does not take its probes to be stuck.
  News take(bool is_last);
  static constexpr std::chrono::milliseconds between_looks{50};

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace frametap::inline sensors
