// The source of the machine's clocks, loads, power and temperatures.
#pragma once

#include <mutex>

#include "collect/source.h"
#include "collect/target.h"
#include "sensors/poller.h"

namespace frametap::inline collect {

class SensorLog final : public Source {
 public:
  explicit SensorLog(Target& target);

  void poll(Nanoseconds now) override;
  void finish() override { take_news(true); }

 private:
  /// The poller's thread reads these, and may outlive the log.
  struct GpuUsers {
    std::mutex mutex;
    std::vector<pid_t> pids;
  };

  void take_news(bool is_last);

  Target& target_;
  std::shared_ptr<GpuUsers> users_ = std::make_shared<GpuUsers>();
  SensorPoller poller_;
  Nanoseconds next_look_{};
};

}  // namespace frametap::inline collect
