// The data of a run's charts. Their size is bounded, however long the run.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/analysis.h"

namespace frametap::inline page {

/// Frame, CPU and GPU time. A long run has the least, the mean and the most of each few frames, so no spike is lost.
nlohmann::json frame_series(const Analysis& analysis, StreamId id);
nlohmann::json frame_histogram(const Analysis& analysis, StreamId id);
/// The slow frames in order, with their causes.
nlohmann::json slow_frame_list(const Analysis& analysis, StreamId id);
/// The categories with the highest peaks.
nlohmann::json memory_series(const Analysis& analysis);
nlohmann::json sensor_series(const Analysis& analysis);

}  // namespace frametap::inline page
