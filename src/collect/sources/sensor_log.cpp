#include "collect/sources/sensor_log.h"

#include "model/diagnostics.h"
#include "sensors/discovery.h"

namespace frametap::inline collect {

SensorLog::SensorLog(Target& target)
    : target_(target), poller_(sensor_discovery([users = users_] {
        const std::lock_guard lock(users->mutex);
        return users->pids;
      })) {}

void SensorLog::poll(Nanoseconds now) {
  if (now < next_look_) return;
  next_look_ = now + SensorPoller::between_looks;
  take_news(false);
  const std::lock_guard lock(users_->mutex);
  users_->pids.clear();
  for (const auto& [id, process] : target_.recent.processes()) users_->pids.push_back(static_cast<pid_t>(process.pid));
}

void SensorLog::take_news(bool is_last) {
  const SensorPoller::News news = poller_.take(is_last);
  CaptureBuilder& builder = target_.builder;
  for (const auto& [id, monotonic, value] : news.values) {
    const SensorSample sample{builder.object_name(id.device), builder.object_name(id.name), id.kind,
                              std::max(target_.scale.from_monotonic(monotonic), Nanoseconds{}), value};
    if (!sample.is_sound()) continue;
    target_.recent.sensors[{id.device, id.name}] = {unit_of(id.kind), value, sample.time};
    if (target_.window.contains(sample.time)) builder.add(sample);
  }
  for (const std::string& subject : news.failed) target_.findings.add(diagnostics::sensor_failed, subject);
  for (const std::string& subject : news.blocked) target_.findings.add(diagnostics::sensor_blocked, subject);
  if (!news.power_mode.empty()) target_.run.power_mode = news.power_mode, target_.write_run();
}

}  // namespace frametap::inline collect
