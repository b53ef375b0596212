// Several sets of runs side by side: the last against the first, which is the reference, and against the one before it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/digest.h"

namespace frametap::inline compare {

/// The runs of one version of an app.
struct Side {
  std::string name;
  std::vector<Digest> runs;
  std::string pairing;  ///< Two sides whose runs were made in pairs have the same, and it is not empty.
  std::string setup;    ///< Of an iteration: its arguments and options, without this machine's paths.
};

inline bool are_paired(const Side& a, const Side& b) {
  return !a.pairing.empty() && a.pairing == b.pairing && a.runs.size() == b.runs.size() && &a != &b;
}

/// Of the runs that have the metric.
std::vector<Sample> samples_of(const Side& side, const std::string& name);

Design design_of(const Side& ref, const Side& now);

/// The part of its time in which the app waited for a CPU, in a typical run. Nothing unless each run tells.
std::optional<double> contention_of(const Side& side);

struct MetricRow {
  std::string name;
  std::string unit;
  MetricId id;
  std::vector<std::optional<double>> values;  ///< By side.

  [[nodiscard]] bool is_of_stream() const {
    return !id.is_amount() && name.starts_with(metric::stream_frame_time.name);
  }
};

/// A zone's figures for a typical run of a side. Times are in nanoseconds.
struct ZoneLevel {
  double calls = 0;
  double total = 0;
  double scaled = 0;  ///< A frame's; with no frames, that of a run as long as the reference's.
  double own = 0;     ///< Scaled too.

  [[nodiscard]] double mean() const { return total / calls; }
};

/// In percent.
inline std::optional<double> change_of_mean(const ZoneLevel& ref, const ZoneLevel& now) {
  return ref.total > 0 && now.calls > 0 ? std::optional(100 * (now.mean() / ref.mean() - 1)) : std::nullopt;
}

struct ZoneRow {
  const ZoneDigest* zone;  ///< In the latest run that has it.
  bool has_namesake = false;
};

/// Times are for a typical run, in nanoseconds.
struct FunctionChange {
  std::string name, module, location;
  double before = 0, after = 0;
  Judgement judgement;
};

/// The last side against one other.
struct Contrast {
  struct Zone {
    std::size_t row;
    Judgement judgement;
  };

  std::size_t side = 0;
  Design design;
  std::vector<std::optional<Judgement>> metrics;  ///< By row. Nothing unless both sides have it.
  std::vector<Zone> zones;                        ///< Those that both have, by their total time on `side`.
  std::vector<std::size_t> added;                 ///< Rows, by their total time.
  std::vector<std::size_t> removed;
  std::vector<FunctionChange> functions;    ///< The real changes come first, and then the largest.
  bool functions_by_frame = false;          ///< If not, their times are those of whole runs.
  Outcome outcome = Outcome::inconclusive;  ///< That of the frame time, or with no frames that of the zones.
  bool is_indicative = false;
};

/// It refers to the sides. With one side, it has values and no contrast.
struct Comparison {
  Comparison(const std::vector<Side>& all, double threshold_part);

  const std::vector<Side>& sides;
  double threshold;
  std::vector<MetricRow> metrics;
  std::vector<ZoneRow> zones;
  std::vector<ZoneLevel> levels;  ///< By row of `zones`, then by side.
  bool is_by_frame = false;
  bool has_own_times = false;
  double length_ratio = 1;  ///< With no frames: how many times as long as the first run the last is taken to be.
  std::string mismatch;     ///< Why the zones' times may not be comparable. Empty if they are.
  std::vector<Contrast> contrasts;  ///< With the reference; and with the one before, if that is another.
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t last() const { return sides.size() - 1; }
  [[nodiscard]] const ZoneLevel& level(std::size_t row, std::size_t side) const {
    return levels[row * sides.size() + side];
  }
  /// The scaled time that the last side has more.
  [[nodiscard]] double gain(std::size_t row, const Contrast& contrast) const {
    return level(row, last()).scaled - level(row, contrast.side).scaled;
  }
  /// Null unless both sides have the metric.
  [[nodiscard]] const Judgement* judgement_of(std::string_view metric_name, const Contrast& contrast) const;
  /// The zones whose change is real, by the time that they gained or lost.
  [[nodiscard]] std::vector<Contrast::Zone> real_changes(const Contrast& contrast) const;
};

/// The times that can grow while the frame time does not. The sides may lack some of them.
std::vector<std::string> times_beside_frame_time(const Comparison& comparison);

}  // namespace frametap::inline compare
