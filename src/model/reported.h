// Figures that another tool worked out, in a file that holds none of the events behind them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/compact_times.h"
#include "base/time.h"
#include "model/ids.h"
#include "model/metrics.h"

namespace frametap::inline model {

/// By index in FrameStream::presents, or empty. A negative time is one that was not measured.
struct LoggedFrames {
  CompactTimes cpu;
  CompactTimes gpu;
  CompactTimes present_wait;
  CompactTimes display_latency;
};

inline std::optional<Nanoseconds> measured(const CompactTimes& times, std::size_t index) {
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

struct Reported {
  struct Zone {
    Nanoseconds total{};
    TimeSummary calls;
  };

  ById<NameId, Zone> zones;     ///< For each name, or empty.
  bool has_self_times = false;  ///< The zones' times are known to leave out the zones inside them.
  std::vector<std::pair<MetricId, TimeSummary>> frame_metrics;  ///< Those that no stream gives.
  std::vector<Figure> figures;                                  ///< All of a benchmark's, as it names them.
  std::vector<std::pair<MetricId, double>> headline;            ///< The chief ones.

  [[nodiscard]] const TimeSummary* frame_metric(const MetricId& id) const {
    for (const auto& [its_id, times] : frame_metrics) {
      if (its_id == id) return &times;
    }
    return nullptr;
  }
};

}  // namespace frametap::inline model
