// The sensors of the GPU that is kept busy say that it is.
#include <fmt/format.h>

#include <unistd.h>

#include "check/check.h"

namespace frametap::inline check {
namespace {

/// NVML's load is a mean over up to a second.
void keep_busy(Stage& stage) {
  double passed = 0;
  while (passed < 1200) {
    stage.work(8);
    stage.finish();
    stage.end_frame();
    passed += stage.seen.frame_times.back();
  }
}

Answer judge_sensors(const Evidence& evidence) {
  const Analysis& analysis = evidence.analysis;
  const bool is_software = evidence.subject.is_software;
  const std::string device = is_software ? cpu_device : analysis.sensors().gpu();
  std::optional<double> load;
  std::vector<std::string> others;
  for (const auto& [names, sum] : sum_sensors(analysis.reader, analysis.selection)) {
    if (names.first != device) continue;
    // A driver that has no figure for the whole GPU may have the app's own.
    if (sum.kind == SensorKind::load || sum.kind == SensorKind::other_load) load = std::max(load.value_or(0), sum.max);
    if (sum.kind != SensorKind::clock && sum.kind != SensorKind::energy_power) continue;
    others.push_back(fmt::format(", {:.0f} {}", sum.max, unit_of(sum.kind)));
    // A wrong unit is off by a thousand.
    if (sum.max < (sum.kind == SensorKind::clock ? 50 : 0.1) || sum.max > 10'000)
      return conclude(false, "a clock and a power that can be", others.back().substr(2));
  }
  if (!load) return Answer::skip("no sensor gives this GPU's load");
  // A software renderer keeps at least one core busy.
  const double least = 50.0 / (is_software ? static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)) : 1);
  return conclude(*load >= least && *load <= 100, fmt::format("a load of {:.0f}% or more", least),
                  fmt::format("{:.0f}%{}", *load, fmt::join(others, "")),
                  evidence.seen.own_wait > evidence.duration() / 3);
}

}  // namespace

extern const Check sensors_check{.name = "Sensors",
                                 .expected = "a high load",
                                 .workload = keep_busy,
                                 .judge = judge_sensors,
                                 .subjects = Check::For::each_gpu};

}  // namespace frametap::inline check
