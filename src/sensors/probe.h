// A probe reads one sensor, or several that come from one file or call.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/sensors.h"

namespace frametap::inline sensors {

struct SensorId {
  std::string device;
  std::string name;
  SensorKind kind;

  auto operator<=>(const SensorId&) const = default;
};

struct SensorProbe;

/// What one use of a probe gives.
struct Readings {
  std::vector<std::pair<SensorId, double>> values;
  /// Even looking for sensors may block, so a probe does that too. These are used from the next round on.
  std::vector<SensorProbe> probes;
  std::string power_mode;

  void add(const SensorId& id, std::optional<double> value) {
    if (value) values.emplace_back(id, *value);
  }
  void add_flag(const std::string& device, const char* name, bool is_on) {
    add({device, name, SensorKind::throttling}, is_on ? 100 : 0);
  }
};

struct SensorProbe {
  std::string subject;  ///< For a message.
  /// Throws Error, with the reason, if the sensor has failed. One that is only switched off gives no value.
  std::function<void(Readings&)> read;
  bool is_for_once = false;
};

namespace sensor_name {
inline constexpr char clock[] = "Clock", clock_limit[] = "Clock limit", memory_clock[] = "Memory clock",
                      load[] = "Load", power[] = "Power", power_limit[] = "Power limit", temperature[] = "Temperature",
                      by_heat[] = "Throttled by heat", by_power[] = "Throttled by power";
}

}  // namespace frametap::inline sensors
