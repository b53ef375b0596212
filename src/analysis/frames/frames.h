// Frame times and their figures.
//
// Frame N ends with the Nth present. Its time runs from the return of the one before, so the first recorded has none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/calls/moments.h"
#include "model/capture.h"

namespace frametap::inline analysis {

/// Indices into FrameStream::presents, from `first` up to but not including `last`.
struct FrameRange {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::size_t size() const { return last - first; }
};

/// As "glReadPixels", or "4 x glReadPixels" if that many make a frame.
std::string counted_marker(const StreamInfo& stream);

/// Whether something presents while these steps go on.
bool is_beside_viewer(const Capture& capture, const FrameStream& steps);

/// The stream of --frame-marker comes before those of presents, these before one of the app's own marks, and that
/// before Tracy's named sets. A loop that frametap found comes first, unless it runs beside a viewer.
int standing_of(const Capture& capture, const FrameStream& stream);

/// The index of the first frame that has a time.
inline std::size_t first_timed(const FrameStream& stream) { return stream.has_gaps ? 0 : 1; }

/// Both are for a frame that has a time.
inline Nanoseconds frame_begin(const FrameStream& stream, std::size_t index) {
  return stream.has_gaps ? stream.presents[index].start : stream.presents.ends()[index - 1];
}
inline Nanoseconds frame_time(const FrameStream& stream, std::size_t index) {
  return stream.presents.ends()[index] - frame_begin(stream, index);
}

/// Without the app's very first frame, which holds all of its start-up, unless that is the only one.
inline FrameRange after_start_up(const FrameStream& stream, FrameRange range) {
  return {range.first == 0 && !stream.has_gaps && stream.first_frame == 1 && range.last > 1 ? 1 : range.first,
          range.last};
}

std::vector<Nanoseconds> frame_times(const FrameStream& stream, FrameRange range);

/// Nothing for a frame that a range ends: it has no call to wait in.
inline std::optional<Nanoseconds> present_wait(const FrameStream& stream, std::size_t index) {
  if (!stream.logged.present_wait.empty()) return measured(stream.logged.present_wait, index);
  const Present& present = stream.presents[index];
  return stream.has_gaps || (stream.is_marked() && present.end == present.start)
             ? std::nullopt
             : std::optional(present.end - present.start);
}

/// 0 for an empty list.
Nanoseconds median_in_place(std::vector<Nanoseconds>& times);
inline Nanoseconds median_of(std::vector<Nanoseconds> times) { return median_in_place(times); }

/// Figures of a list of times, which must not be empty.
class Distribution {
 public:
  explicit Distribution(std::vector<Nanoseconds> times);

  [[nodiscard]] const Moments& moments() const { return moments_; }
  /// Interpolates linearly between ranks.
  [[nodiscard]] Fraction percentile(std::int64_t percent);
  /// The count over the sum. Nothing if the sum is 0.
  [[nodiscard]] std::optional<double> rate() const;
  /// The same for the slowest 1% taken together, which is at least one.
  [[nodiscard]] std::optional<double> slowest_percent_rate();

 private:
  std::vector<Nanoseconds>::iterator select(std::size_t rank);

  std::vector<Nanoseconds> times_;
  std::size_t selected_ = 0;  ///< No time before this place is longer than one from it on.
  Moments moments_;
};

}  // namespace frametap::inline analysis
