// What follows from the sensors: the energy of a stretch of time, and whether a device was throttled.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/path/windows.h"
#include "analysis/selection.h"
#include "model/spans.h"

namespace frametap::inline analysis {

struct SensorSum {
  SensorKind kind{};
  std::uint64_t count = 0;
  double total = 0, min = 0, max = 0;

  [[nodiscard]] double mean() const { return total / static_cast<double>(count); }
};

/// Of the selected samples, by the device's name and the sensor's.
std::map<std::pair<std::string, std::string>, SensorSum> sum_sensors(const CaptureReader& reader,
                                                                     const Selection& selection);

/// Such as "Jetson GPU: Clock (MHz)".
std::string title_of(const Capture& capture, const SensorSample& sample);

/// A clock that was well below its usual rate while its device said that it was held back.
struct Throttling {
  std::string device;
  std::string reason;  ///< Such as "heat".
  double from = 0;     ///< In MHz, as is the next.
  double to = 0;
  double share = 1;  ///< Of the time that was asked about.

  /// Such as "the clock of the CPU fell from 2,201 to 1,190 MHz, throttled by heat".
  [[nodiscard]] std::string describe() const;
};

class Sensors {
 public:
  enum class Side { cpu, gpu };

  explicit Sensors(const CaptureReader& reader);

  /// In joules. Nothing unless every rail was measured around that time.
  [[nodiscard]] std::optional<double> energy(Interval time) const;
  /// What that energy is of. Empty if no power was measured.
  [[nodiscard]] std::vector<std::string> rails() const;

  /// Against the run's median clock, since a slow frame is judged against the median frame.
  [[nodiscard]] std::optional<Throttling> throttling_of_frame(Side side, Interval time) const;
  /// Against the highest clock of the run.
  [[nodiscard]] std::optional<Throttling> throttling_in(Side side, Interval time) const;
  /// The mean clock of the processor and of the app's GPU, by the device's name.
  [[nodiscard]] std::map<std::string, double> clocks_in(Interval time) const;
  /// The name of the GPU that the app used. Empty if that is not certain.
  [[nodiscard]] const std::string& gpu() const { return gpu_; }

 private:
  struct Point {
    Nanoseconds time;
    double value;
  };
  using Series = std::vector<Point>;
  struct Device {
    std::string name;
    Series clock, limit, load;
    std::map<std::string, Series> flags;  ///< By the reason.
    double median_clock = 0, highest_clock = 0, highest_limit = 0;
  };

  static std::optional<double> integral(const Series& series, Interval time);
  static const Point* nearest(const Series& series, Nanoseconds time);
  /// Empty unless the clock is held below `usual` at this sample.
  static std::string reason_at(const Device& device, const Point& clock, double usual);
  static std::optional<Throttling> throttling(const Device& device, std::span<const Point> clocks, double usual);
  void choose_gpu(const Capture& capture);
  [[nodiscard]] const Device* device_of(Side side) const;

  std::map<std::string, Series> rails_;
  std::map<std::string, Device> devices_;
  std::string gpu_;
};

}  // namespace frametap::inline analysis
