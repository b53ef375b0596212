// Which of a Jetson's power rails add up to the power of the whole module.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/sensors.h"

namespace frametap::inline model {

/// `all` are the rails that the board has.
inline SensorKind kind_of_rail(const std::string& rail, const std::vector<std::string>& all) {
  for (const char* total : {"VDD_IN", "POM_5V_IN", "VIN"}) {
    if (std::ranges::count(all, total) > 0) return rail == total ? SensorKind::energy_power : SensorKind::power;
  }
  // An AGX has no rail for the total. The Orin's memory is fed from VIN_SYS_5V0.
  return rail == "VDDQ_VDD2_1V8AO" ? SensorKind::power : SensorKind::energy_power;
}

}  // namespace frametap::inline model
