// The app's own share of each engine of a GPU, by the rules of the kernel's drm-usage-stats.rst.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "devices/sysfs.h"
#include "sensors/discovery.h"
#include "system/drm_clients.h"

namespace frametap::inline sensors {
namespace {

class DrmLoad {
 public:
  DrmLoad(GpuProcesses processes, std::map<std::string, std::string> devices)
      : processes_(std::move(processes)), devices_(std::move(devices)) {}

  void operator()(Readings& out) {
    find_files();
    const std::map<EngineKey, Totals> before = std::exchange(totals_, {});
    for (const std::string& file : files_) take(read_fdinfo(file));
    std::map<SensorId, double> loads;
    for (auto& [key, totals] : totals_) {
      const auto earlier = before.find(key);
      if (earlier == before.end() || totals.elapsed <= earlier->second.elapsed) continue;
      // A driver's figure may step back for a while.
      totals.busy = std::max(totals.busy, earlier->second.busy);
      const auto& [device, client, engine] = key;
      loads[{device, fmt::format("App's load on {}", engine), SensorKind::other_load}] +=
          100 * (totals.busy - earlier->second.busy) / (totals.elapsed - earlier->second.elapsed) / totals.capacity;
    }
    for (const auto& [id, load] : loads) {
      // Most engines are never used.
      if (load > 0) used_.insert(id);
      if (used_.contains(id)) out.add(id, std::min(load, 100.0));
    }
  }

 private:
  /// The device, the client and the engine. Several descriptors may be one client.
  using EngineKey = std::tuple<std::string, std::string, std::string>;
  struct Totals {
    double busy, elapsed, capacity;
  };
  using Clock = std::chrono::steady_clock;

  void find_files() {
    std::vector<pid_t> pids = processes_();
    if (pids == pids_ && Clock::now() < next_search_) return;
    pids_ = std::move(pids);
    next_search_ = Clock::now() + std::chrono::seconds(2);
    files_.clear();
    for (const pid_t pid : pids_)
      std::ranges::move(drm_fdinfo_files(sysfs_root() / "../proc" / std::to_string(pid)), std::back_inserter(files_));
  }

  void take(const std::map<std::string, std::string>& fields) {
    const auto text = [&](const std::string& key) { return fields.contains(key) ? fields.at(key) : ""; };
    const auto number = [&](const std::string& key) { return std::strtod(text(key).c_str(), nullptr); };
    const auto device = devices_.find(text("drm-pdev"));
    if (device == devices_.end()) return;
    for (const auto& [key, value] : fields) {
      // xe counts cycles in place of time.
      const std::string_view prefix = key.starts_with("drm-total-cycles-") ? "drm-total-cycles-" : "drm-engine-";
      if (!key.starts_with(prefix) || key.starts_with("drm-engine-capacity-")) continue;
      const std::string engine = key.substr(prefix.size());
      Totals totals{number("drm-cycles-" + engine), number(key),
                    std::max(number("drm-engine-capacity-" + engine), 1.0)};
      if (prefix == "drm-engine-") {
        totals.busy = number(key);
        totals.elapsed = static_cast<double>(Nanoseconds(Clock::now().time_since_epoch()).count());
      }
      totals_.try_emplace({device->second, text("drm-client-id"), engine}, totals);
    }
  }

  GpuProcesses processes_;
  std::map<std::string, std::string> devices_;
  std::vector<pid_t> pids_;
  Clock::time_point next_search_;
  std::vector<std::string> files_;
  std::map<EngineKey, Totals> totals_;
  std::set<SensorId> used_;
};

}  // namespace

SensorProbe drm_load_probe(GpuProcesses processes, std::map<std::string, std::string> devices) {
  return {"the app's fdinfo", DrmLoad(std::move(processes), std::move(devices))};
}

}  // namespace frametap::inline sensors
