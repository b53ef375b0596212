// Figures that another tool worked out, in a file that holds none of the events behind them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace frametap::inline model {

/// By index in FrameStream::presents, or empty. A negative time is one that was not measured.
struct LoggedFrames {
  std::vector<Nanoseconds> cpu;
  std::vector<Nanoseconds> gpu;
  std::vector<Nanoseconds> present_wait;
  std::vector<Nanoseconds> display_latency;
};

inline std::optional<Nanoseconds> measured(const std::vector<Nanoseconds>& times, std::size_t index) {
  return index < times.size() && times[index] >= Nanoseconds{} ? std::optional(times[index]) : std::nullopt;
}

/// What is known of a list of times, in nanoseconds.
struct TimeSummary {
  std::optional<std::int64_t> count;
  double mean = 0;
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> deviation;
};

struct Figure {
  std::string phase;
  std::string name;
  double value = 0;
  std::string unit;
};

/// The names of metrics, which are the same whatever measured them.
namespace metric {
inline constexpr char frame_time[] = "Frame time", cpu_time[] = "CPU time", gpu_time[] = "GPU time", fps[] = "FPS",
                      real_time_factor[] = "Real time factor", gpu_memory[] = "GPU memory",
                      resident_memory[] = "Resident memory";
}

struct Reported {
  struct Zone {
    Nanoseconds total{};
    TimeSummary calls;
  };

  ById<NameId, Zone> zones;     ///< For each name, or empty.
  bool has_self_times = false;  ///< The zones' times are known to leave out the zones inside them.
  std::vector<std::pair<std::string, TimeSummary>> frame_metrics;  ///< Those that no stream gives.
  std::vector<Figure> figures;                                     ///< All of a benchmark's, as it names them.
  std::vector<Figure> headline;                                    ///< The chief ones, named as metrics.

  [[nodiscard]] const TimeSummary* frame_metric(std::string_view name) const {
    for (const auto& [its_name, times] : frame_metrics) {
      if (its_name == name) return &times;
    }
    return nullptr;
  }
};

}  // namespace frametap::inline model
