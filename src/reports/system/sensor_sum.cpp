// sensor_sum: the machine's clocks, loads, power and temperatures.
#include <algorithm>

#include "analysis/sensors.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Table make_sensor_sum(const Analysis& analysis) {
  const auto sums = sum_sensors(analysis.reader, analysis.selection);
  std::vector<std::pair<std::pair<std::string, std::string>, SensorSum>> listed(sums.begin(), sums.end());
  std::ranges::stable_sort(listed, {},
                           [](const auto& entry) { return std::tie(entry.first.first, entry.second.kind); });
  std::vector<Row> rows;
  for (const auto& [names, sum] : listed) {
    const double scale = unit_of(sum.kind) == std::string_view("W") ? 1000 : 10;
    const auto rounded = [scale](double value) { return std::round(value * scale) / scale; };
    rows.push_back(
        {names.first, names.second, unit_of(sum.kind), rounded(sum.mean()), rounded(sum.min), rounded(sum.max)});
  }
  using enum Quantity;
  return {{{"Device", text}, {"Sensor", text}, {"Unit", text}, {"Avg", value}, {"Min", value}, {"Max", value}},
          rows_from(std::move(rows))};
}

}  // namespace

extern const Report sensor_sum{
    "sensor_sum",
    "Sensor Summary",
    Report::Kind::summary,
    needs::nothing,
    make_sensor_sum,
    why_no_sensors,
    "A row for each clock, load, power rail and temperature. They are the whole device's, unless the name says App's.\n"
    "The Avg of a Throttled row is the share of the time in which the device said so, whether or not its clock fell."};

}  // namespace frametap::inline reports
