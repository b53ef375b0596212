// The chief figures of a run. The summary, the page and the end of `profile` each put them into their own words.
#pragma once

#include "analysis/analysis.h"

namespace frametap::inline analysis {

/// The figures of frames are those of the main stream, and are nothing where they were not measured.
struct RunSummary {
  static constexpr unsigned folds = needs::durations | needs::study;

  explicit RunSummary(const Analysis& analysis);

  std::optional<std::int64_t> frames;
  std::optional<double> fps;
  std::optional<double> low_fps;                              ///< Of the slowest 1% of frames taken together.
  std::optional<Nanoseconds> frame_time, cpu_time, gpu_time;  ///< Medians.
  std::optional<std::uint64_t> slow_frames;
  std::optional<std::uint64_t> missed_vsyncs;
  Bound bound = Bound::unknown;

  Nanoseconds duration{};
  std::optional<double> overhead_percent;
  std::map<Category, std::uint64_t> counts;  ///< Of the selected spans.
  std::size_t processes = 0;
  std::size_t threads = 0;

 private:
  void add_frames(const Analysis& analysis, StreamId id);
};

}  // namespace frametap::inline analysis
