// The processor's sensors. All its cores are one device.
#include <sstream>
#include <utility>

#include "sensors/discovery.h"
#include "sensors/sensor_file.h"

namespace frametap::inline sensors {
namespace {

/// From the first line of /proc/stat, which has the time of all cores in each state.
class CpuLoad {
 public:
  void operator()(Readings& out) {
    std::istringstream line(file_.text());
    std::string title;
    double user = 0, nice = 0, in_kernel = 0, idle = 0, for_io = 0, hard = 0, soft = 0;
    if (!(line >> title >> user >> nice >> in_kernel >> idle >> for_io >> hard >> soft)) return;
    const double busy = user + nice + in_kernel + hard + soft, all = busy + idle + for_io;
    const double more_busy = busy - std::exchange(busy_, busy), before = std::exchange(all_, all);
    if (before > 0 && all > before)
      out.add({cpu_device, sensor_name::load, SensorKind::load},
              std::clamp(100 * more_busy / (all - before), 0.0, 100.0));
  }

 private:
  SensorFile file_{"/proc/stat"};
  double busy_ = 0, all_ = 0;
};

}  // namespace

void find_cpu_sensors(const std::filesystem::path& root, std::vector<SensorProbe>& probes) {
  using enum SensorKind;
  DeviceFiles cpu(cpu_device, probes);
  cpu.add_probe("/proc/stat", CpuLoad());
  // A core that has work runs fastest, so the highest clock is the one that the app gets.
  const auto policies = entries_named(root / "devices/system/cpu/cpufreq", "policy");
  cpu.add(sensor_name::clock, clock, each_with(policies, "scaling_cur_freq"), 1e-3);
  cpu.add(sensor_name::clock_limit, clock_limit, each_with(policies, "scaling_max_freq"), 1e-3);

  auto temperatures =
      each_with(labelled(entries_named(root / "class/thermal", "thermal_zone"), "type", "^cpu|x86_pkg_temp"), "temp");
  if (temperatures.empty())
    temperatures =
        each_with(labelled(entries_named(root / "class/hwmon", "hwmon"), "name", "^(core|k10)temp"), "temp1_input");
  cpu.add(sensor_name::temperature, temperature, temperatures, 1e-3);

  const auto coolers = labelled(entries_named(root / "class/thermal", "cooling_device"), "type", "cpufreq");
  if (coolers.empty()) {
    cpu.add_flag(sensor_name::by_heat, {root / "devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"},
                 true);
  } else {
    cpu.add_flag(sensor_name::by_heat, each_with(coolers, "cur_state"));
  }
  const auto packages = labelled(entries_named(root / "class/powercap", "intel-rapl:"), "name", "^package");
  for (const std::filesystem::path& package : packages) {
    cpu.add_energy(package / "energy_uj",
                   packages.size() == 1 ? sensor_name::power : "Power of " + read_small_file(package / "name"),
                   energy_power);
  }
}

}  // namespace frametap::inline sensors
