// A Jetson's GPU, power rails and thermal zones, as JetPack 5 and later have them in sysfs.
#include <fmt/format.h>
#include <re2/re2.h>

#include <unistd.h>
#include "base/text.h"
#include "devices/sysfs.h"
#include "model/jetson_rails.h"
#include "sensors/discovery.h"
#include "sensors/sensor_file.h"

namespace frametap::inline sensors {
namespace {

/// nvpmodel keeps the mode's number in one file, and its name in another.
std::string jetson_power_mode(const std::filesystem::path& root) {
  std::string number, name;
  if (!RE2::PartialMatch(read_small_file(root / "../var/lib/nvpmodel/status"), R"(pmode:0*(\d+))", &number)) return "";
  const Descriptor file = open_regular_file(root / "../etc/nvpmodel.conf");
  std::string modes(1 << 16, '\0');
  modes.resize(static_cast<std::size_t>(std::max<ssize_t>(read(file.get(), modes.data(), modes.size()), 0)));
  const bool is_named = RE2::PartialMatch(modes, fmt::format(R"((?m)^< *POWER_MODEL ID={} NAME=(\w+))", number), &name);
  return is_named ? fmt::format("{} ({})", name, number) : number;
}

void add_jetson_gpu(const std::filesystem::path& root, std::vector<SensorProbe>& probes) {
  using enum SensorKind;
  static const RE2 is_gpu(R"(\.(gpu|g[a-z]\d\db)$|^gpu-gpc-0$)");
  DeviceFiles gpu(jetson_gpu_device, probes);
  for (const std::filesystem::path& folder : entries_of(root / "class/devfreq")) {
    if (!RE2::PartialMatch(folder.filename().native(), is_gpu)) continue;
    gpu.add(sensor_name::clock, clock, {folder / "cur_freq"}, 1e-6);
    gpu.add(sensor_name::clock_limit, clock_limit, {folder / "max_freq"}, 1e-6);
    gpu.add(sensor_name::load, load, {folder / "device/load"}, 0.1);
  }
  gpu.add(sensor_name::temperature, temperature,
          each_with(labelled(entries_named(root / "class/thermal", "thermal_zone"), "type", "^gpu"), "temp"), 1e-3);
  const auto coolers = entries_named(root / "class/thermal", "cooling_device");
  gpu.add_flag(sensor_name::by_heat,
               each_with(labelled(coolers, "type", R"(^thermal-devfreq|^devfreq-.*(gpu|g[a-z]\d\db))"), "cur_state"));
}

void add_rails(const std::vector<std::filesystem::path>& monitors, DeviceFiles& board) {
  std::vector<std::string> labels;
  std::vector<std::pair<std::filesystem::path, int>> places;
  for (const std::filesystem::path& monitor : labelled(monitors, "name", "^ina3221")) {
    for (const int channel : {1, 2, 3}) {
      const std::string label = read_small_file(monitor / fmt::format("in{}_label", channel));
      if (!label.empty() && label != "NC") labels.push_back(label), places.emplace_back(monitor, channel);
    }
  }
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const auto& [monitor, channel] = places[at];
    const std::filesystem::path current = monitor / fmt::format("curr{}_input", channel);
    board.add_probe(current, [id = SensorId{board_device, labels[at], kind_of_rail(labels[at], labels)},
                              volts = SensorFile(monitor / fmt::format("in{}_input", channel)),
                              amperes = SensorFile(current)](Readings& out) {
      const std::optional<double> millivolts = volts.number(), milliamperes = amperes.number();
      if (millivolts && milliamperes) out.add(id, *millivolts * *milliamperes / 1e6);
    });
  }
}

}  // namespace

void find_jetson_sensors(const std::filesystem::path& root, Readings& out) {
  out.power_mode = jetson_power_mode(root);
  add_jetson_gpu(root, out.probes);
  DeviceFiles board(board_device, out.probes);
  const auto monitors = entries_named(root / "class/hwmon", "hwmon");
  add_rails(monitors, board);
  for (const std::filesystem::path& monitor : labelled(monitors, "name", "^soctherm_oc")) {
    board.add_flag(sensor_name::by_power,
                   {monitor / "oc1_event_cnt", monitor / "oc2_event_cnt", monitor / "oc3_event_cnt"}, true);
  }
  // The processor and the GPU have theirs already.
  for (const std::filesystem::path& zone :
       labelled(entries_named(root / "class/thermal", "thermal_zone"), "type", "^(soc|tj|cv|aux|ao-)"))
    board.add(read_small_file(zone / "type"), SensorKind::temperature, {zone / "temp"}, 1e-3);
}

}  // namespace frametap::inline sensors
