#include "analysis/sensors.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

/// Across a longer gap between two samples, nothing is known.
constexpr Nanoseconds longest_sensor_gap = 3s;
/// A sample stands for so long before the first and after the last.
constexpr Nanoseconds sensor_reach = 500ms;
/// A clock has fallen if it is at most this part of the usual one.
constexpr double fallen_clock = 0.9;
/// An idle GPU lowers its clock by itself, and some have a throttle flag set all the time.
constexpr double least_throttled_load = 60;

template <class Points>
auto points_in(const Points& points, Interval time) {
  const auto at = [&](Nanoseconds edge) {
    return std::ranges::partition_point(points, [edge](const auto& point) { return point.time < edge; });
  };
  return std::span(at(time.begin), at(std::max(time.begin, time.end)));
}

}  // namespace

std::map<std::pair<std::string, std::string>, SensorSum> sum_sensors(const CaptureReader& reader,
                                                                     const Selection& selection) {
  std::map<std::pair<NameId, NameId>, SensorSum> by_id;
  for_each_row<SensorSample>(reader, [&](const SensorSample& sample) {
    if (!selection.keeps(sample)) return;
    SensorSum& sum = by_id[{sample.device, sample.sensor}];
    if (sum.count++ == 0) sum.kind = sample.kind, sum.min = sum.max = sample.value;
    sum.total += sample.value;
    sum.min = std::min(sum.min, sample.value);
    sum.max = std::max(sum.max, sample.value);
  });
  const auto& names = reader.capture().names;
  std::map<std::pair<std::string, std::string>, SensorSum> sums;
  for (const auto& [ids, sum] : by_id) sums[{names[ids.first].text, names[ids.second].text}] = sum;
  return sums;
}

std::string title_of(const Capture& capture, const SensorSample& sample) {
  return fmt::format("{}: {} ({})", capture.names[sample.device].text, capture.names[sample.sensor].text,
                     unit_of(sample.kind));
}

std::string Throttling::describe() const {
  const auto rate = [](double megahertz) { return group_digits(fmt::format("{:.0f}", megahertz)); };
  return fmt::format("the clock of the {} fell from {} to {} MHz, throttled by {}", device, rate(from), rate(to),
                     reason);
}

Sensors::Sensors(const CaptureReader& reader) {
  const Capture& capture = reader.capture();
  for_each_row<SensorSample>(reader, [&](const SensorSample& sample) {
    const std::string &device = capture.names[sample.device].text, &sensor = capture.names[sample.sensor].text;
    Series* series = nullptr;
    if (sample.kind == SensorKind::energy_power)
      series = &rails_[device == board_device ? sensor : device + ' ' + lower_case(sensor)];
    if (sample.kind == SensorKind::clock) series = &devices_[device].clock;
    if (sample.kind == SensorKind::clock_limit) series = &devices_[device].limit;
    if (sample.kind == SensorKind::load && device != cpu_device) series = &devices_[device].load;
    if (sample.kind == SensorKind::throttling) series = &devices_[device].flags[sensor.substr(sensor.rfind(' ') + 1)];
    if (series != nullptr && (series->empty() || series->back().time < sample.time))
      series->push_back({sample.time, sample.value});
  });
  // The board's flags are about all of its chips.
  const auto board = devices_.extract(board_device);
  std::erase_if(devices_, [](const auto& entry) { return entry.second.clock.empty(); });
  for (auto& [name, device] : devices_) {
    device.name = name;
    if (!board.empty()) device.flags.insert(board.mapped().flags.begin(), board.mapped().flags.end());
    Series sorted = device.clock;
    std::ranges::sort(sorted, {}, &Point::value);
    device.median_clock = sorted[sorted.size() / 2].value, device.highest_clock = sorted.back().value;
    for (const Point& limit : device.limit) device.highest_limit = std::max(device.highest_limit, limit.value);
  }
  choose_gpu(capture);
}

void Sensors::choose_gpu(const Capture& capture) {
  static const RE2 software(R"((llvmpipe|softpipe|SwiftShader|pthread|cpu-)[^;]*)");
  std::string used = capture.run.device;
  for (const Queue& queue : capture.queues) used += "; " + queue.name;
  const bool has_software = RE2::GlobalReplace(&used, software, "") > 0;
  std::vector<std::string> all, by_maker, by_name;
  for (const auto& [name, device] : devices_) {
    if (name == cpu_device) continue;
    all.push_back(name);
    if (used.find(name.substr(0, name.find(' '))) != std::string::npos) by_maker.push_back(name);
    if (used.find(name.substr(0, name.find(" ("))) != std::string::npos) by_name.push_back(name);
  }
  if (has_software) all.clear();
  for (const std::vector<std::string>* found : {&all, &by_maker, &by_name}) {
    if (found->size() == 1) gpu_ = found->front();
  }
}

const Sensors::Device* Sensors::device_of(Side side) const {
  const auto found = devices_.find(side == Side::cpu ? cpu_device : gpu_);
  return found != devices_.end() ? &found->second : nullptr;
}

/// The power is taken to change evenly from each sample to the next.
std::optional<double> Sensors::integral(const Series& series, Interval time) {
  if (time.begin < series.front().time - sensor_reach || time.end > series.back().time + sensor_reach)
    return std::nullopt;
  double sum = 0;
  auto next = std::ranges::upper_bound(series, time.begin, {}, &Point::time);
  for (Nanoseconds from = time.begin; from < time.end; next += next != series.end() ? 1 : 0) {
    const Point& before = next != series.begin() ? next[-1] : *next;
    const Point& after = next != series.end() ? *next : before;
    if (after.time - before.time > longest_sensor_gap) return std::nullopt;
    const Nanoseconds to = next != series.end() ? std::min(time.end, after.time) : time.end;
    const double part =
        &before != &after ? to_seconds((from + to) / 2 - before.time) / to_seconds(after.time - before.time) : 0;
    sum += std::lerp(before.value, after.value, part) * to_seconds(to - from);
    from = to;
  }
  return sum;
}

std::optional<double> Sensors::energy(Interval time) const {
  std::optional<double> sum;
  for (const auto& [name, series] : rails_) {
    const std::optional<double> part = integral(series, time);
    if (!part) return std::nullopt;
    sum = sum.value_or(0) + *part;
  }
  return sum;
}

std::vector<std::string> Sensors::rails() const {
  std::vector<std::string> names;
  names.reserve(rails_.size());
  for (const auto& [name, series] : rails_) names.push_back(name);
  return names;
}

const Sensors::Point* Sensors::nearest(const Series& series, Nanoseconds time) {
  const auto around = points_in(series, {time - sensor_reach, time + sensor_reach});
  const auto found =
      std::ranges::min_element(around, {}, [time](const Point& point) { return std::chrono::abs(point.time - time); });
  return found != around.end() ? &*found : nullptr;
}

std::string Sensors::reason_at(const Device& device, const Point& clock, double usual) {
  const Point* load = nearest(device.load, clock.time);
  if (clock.value <= 0 || clock.value > usual * fallen_clock || (load != nullptr && load->value < least_throttled_load))
    return "";
  for (const auto& [reason, series] : device.flags) {
    if (const Point* flag = nearest(series, clock.time); flag != nullptr && flag->value > 0) return reason;
  }
  const Point* limit = nearest(device.limit, clock.time);
  const bool is_at_lower_limit = limit != nullptr && limit->value <= device.highest_limit * fallen_clock &&
                                 clock.value >= limit->value * fallen_clock;
  return is_at_lower_limit ? "a lower limit" : "";
}

std::optional<Throttling> Sensors::throttling(const Device& device, std::span<const Point> clocks, double usual) {
  std::map<std::string, std::size_t> reasons;
  double sum = 0, count = 0;
  for (const Point& clock : clocks) {
    if (const std::string reason = reason_at(device, clock, usual); !reason.empty())
      ++reasons[reason], sum += clock.value, ++count;
  }
  if (reasons.empty()) return std::nullopt;
  const auto most = std::ranges::max_element(reasons, {}, [](const auto& entry) { return entry.second; });
  return Throttling{device.name, most->first, usual, sum / count, count / static_cast<double>(clocks.size())};
}

std::optional<Throttling> Sensors::throttling_of_frame(Side side, Interval time) const {
  const Device* device = device_of(side);
  if (device == nullptr) return std::nullopt;
  // Most frames fall between two samples, and either may be the one that shows it.
  auto first = std::ranges::lower_bound(device->clock, time.begin, {}, &Point::time);
  auto last = std::ranges::lower_bound(device->clock, time.end, {}, &Point::time);
  if (first != device->clock.begin() && time.begin - first[-1].time < sensor_reach) --first;
  if (last != device->clock.end() && last->time - time.end < sensor_reach) ++last;
  return throttling(*device, {first, last}, device->median_clock);
}

std::optional<Throttling> Sensors::throttling_in(Side side, Interval time) const {
  const Device* device = device_of(side);
  return device != nullptr ? throttling(*device, points_in(device->clock, time), device->highest_clock) : std::nullopt;
}

std::map<std::string, double> Sensors::clocks_in(Interval time) const {
  std::map<std::string, double> means;
  for (const Side side : {Side::cpu, Side::gpu}) {
    const Device* device = device_of(side);
    if (device == nullptr) continue;
    // Intel's GPUs give 0 while they sleep between two frames.
    double sum = 0, count = 0;
    for (const Point& clock : points_in(device->clock, time)) sum += clock.value, count += clock.value > 0 ? 1 : 0;
    if (count > 0) means[device->name] = sum / count;
  }
  return means;
}

}  // namespace frametap::inline analysis
