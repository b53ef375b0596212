// How a stream's frames stand to its display's refreshes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "analysis/frames/breakdown.h"
#include "analysis/frames/slow_frames.h"

namespace frametap::inline analysis {

struct Pacing {
  enum class Kind {
    unknown,
    unpaced,  ///< The display does not hold frames back.
    in_step,  ///< Frames come as fast as the display takes them.
    slower,
  };

  Kind kind = Kind::unknown;
  std::optional<Nanoseconds> period;  ///< Between refreshes.
  bool is_corrected = false;          ///< The display does not keep the period that it states.
  std::int64_t interval = 1;          ///< The swap interval of the last selected frame.
};

/// Whether displays commonly refresh at this period, give or take a share of it.
bool is_common_refresh_period(Nanoseconds period, double tolerance);

Pacing find_pacing(const FrameStream& stream, FrameRange range, const FrameSample& sample, const Breakdown& typical);

/// The refreshes that showed an old frame where a new one was due. An app that sets its own pace owes frames only at
/// that pace, and none while it waits for its camera. Nothing if the display is unpaced, or its period is not known.
std::optional<std::uint64_t> count_missed_vsyncs(const FrameStream& stream, FrameRange range, const FrameSample& sample,
                                                 const Pacing& pacing, bool sets_own_pace,
                                                 const std::function<Nanoseconds(std::size_t)>& for_producer);

/// When the frame reached the display. For a window with no source of such times, that is when its present returned.
std::optional<Nanoseconds> displayed_at(const FrameStream& stream, std::size_t index);

/// From the start of the present to the display. It is never inferred.
std::optional<Nanoseconds> display_latency(const FrameStream& stream, std::size_t index);

inline bool has_inferred_times(const FrameStream& stream) {
  return stream.display.kind == Display::Kind::window && stream.shown.empty();
}

}  // namespace frametap::inline analysis
