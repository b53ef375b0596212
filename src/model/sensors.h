// The clocks, loads, power and temperatures of the machine. They belong to a device, and to no thread or process.
#pragma once

#include <cmath>
#include <string>

#include "model/columns.h"

namespace frametap::inline model {

/// The values are stored in files.
enum class SensorKind : std::uint8_t {
  clock,  ///< The one that sets the device's speed.
  other_clock,
  clock_limit,
  load,  ///< Of the whole device.
  other_load,
  power,         ///< It is also in another rail's figure.
  energy_power,  ///< The sensors of this kind do not overlap, and a frame's energy comes from their sum.
  power_limit,
  temperature,
  throttling,  ///< It is 100 while the device says that it is held back, and otherwise 0.
};

constexpr const char* unit_of(SensorKind kind) {
  constexpr const char* units[] = {"MHz", "MHz", "MHz", "%", "%", "W", "W", "W", "°C", "%"};
  return units[static_cast<std::size_t>(kind)];
}

/// Every other device is a GPU.
inline constexpr char cpu_device[] = "CPU", board_device[] = "Board";
inline constexpr char jetson_gpu_device[] = "Jetson GPU";

struct SensorSample {
  static constexpr TableInfo table{27, "sensors", "device, sensor, unit, time_ns, value"};

  NameId device = no_name;
  NameId sensor = no_name;
  SensorKind kind = SensorKind::clock;
  Nanoseconds time{};
  double value = 0;

  static void columns(auto& row, auto& column) {
    column("device", row.device), column("sensor", row.sensor), column("", row.kind);
    column("time_ns", row.time, timestamp), column("value", row.value);
    std::string unit = row.kind <= SensorKind::throttling ? unit_of(row.kind) : "";
    column("unit", unit, {.is_stored = false});
  }
  [[nodiscard]] Span anchor() const { return {time, {}, sensor, no_thread}; }
  [[nodiscard]] bool is_sound() const {
    return device != no_name && sensor != no_name && kind <= SensorKind::throttling && std::abs(value) < 1e12;
  }
};

}  // namespace frametap::inline model
