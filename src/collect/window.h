// The part of a run that goes into the capture. A call is in it if it starts in it. Where the stop text
// closes it, the call must also have ended by then.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "launch/cues.h"
#include "model/ids.h"

namespace frametap::inline collect {

struct CaptureRange {
  std::string as_typed;
  std::string name;
  std::optional<std::string> domain;      ///< Nothing for any.
  std::optional<std::int64_t> count = 1;  ///< How many of the ranges it takes to close the window.
};

struct WindowOptions : CueOptions {
  std::optional<CaptureRange> range;  ///< It does not go with `start_on_output`.
  Nanoseconds delay{};
  std::int64_t skip_frames = 0;
  std::optional<Nanoseconds> duration;
  std::optional<std::int64_t> frame_count;
};

struct Surface {
  ProcessId process;
  std::uint64_t handle;

  /// Stands for a process's frame marker.
  static Surface marker_of(ProcessId process) { return {process, UINT64_MAX}; }
  /// Stands for one of its sets of Tracy frames.
  static Surface of_set(ProcessId process, std::uint64_t number) { return {process, UINT64_MAX - 1 - number}; }

  auto operator<=>(const Surface&) const = default;
};

/// It opens once the capture range has begun or the text was printed, and both the delay and the skipped frames are
/// over. It closes with that range, the stop text, the duration or the frame count, whichever is first.
/// Frames are counted for each
/// surface, and the first to reach a count decides.
class Window {
 public:
  explicit Window(const WindowOptions& options);

  /// While this holds, presents and the capture range's edges must be shown to it before the calls around them are
  /// judged.
  [[nodiscard]] bool depends_on_events() const {
    return awaits_frames() || awaits_range() || awaits_output() || ranges_left_ > 0;
  }
  [[nodiscard]] bool awaits_frames() const;
  [[nodiscard]] bool awaits_range() const { return awaits_range_; }
  [[nodiscard]] bool awaits_output() const { return counts_from_ == Nanoseconds::max(); }
  [[nodiscard]] bool was_closed_by_range() const { return was_closed_by_range_; }
  void see_range_edge(Nanoseconds time, bool is_end);
  void see_present(Surface surface, Nanoseconds start, Nanoseconds end);
  void see_output(Nanoseconds time);
  void see_stop_text(Nanoseconds time);
  [[nodiscard]] bool was_closed_by_output() const { return latest_end_ != Nanoseconds::max(); }

  /// Tracy's frames are told of later than the calls around them. They count only in an app that has no others.
  [[nodiscard]] bool awaits_late_frames() const {
    return awaits_frames() && !has_prompt_frames_ && !awaits_range() && !awaits_output();
  }
  void see_late_frame(Surface surface, Nanoseconds start, Nanoseconds end) {
    if (awaits_late_frames()) count_frame(surface, start, end);
  }

  /// Either is Nanoseconds::max() until it is known.
  [[nodiscard]] Nanoseconds begin() const { return begin_; }
  [[nodiscard]] Nanoseconds end() const { return end_; }
  [[nodiscard]] bool contains(Nanoseconds time) const { return time >= begin_ && time < end_; }
  /// A span or a frame that ends later than this is left out: it holds some of what the app did after the stop text.
  [[nodiscard]] Nanoseconds latest_end() const { return latest_end_; }
  [[nodiscard]] bool contains(Nanoseconds start, Nanoseconds end) const {
    return contains(start) && end <= latest_end_;
  }

 private:
  void open(Nanoseconds time);
  void count_frame(Surface surface, Nanoseconds start, Nanoseconds end);

  WindowOptions options_;
  Nanoseconds begin_ = Nanoseconds::max();
  Nanoseconds end_ = Nanoseconds::max();
  Nanoseconds latest_end_ = Nanoseconds::max();
  std::map<Surface, std::int64_t> presents_;  ///< Before the window opens, those so far; then those inside it.
  bool has_all_frames_ = false;
  bool has_prompt_frames_ = false;
  Nanoseconds counts_from_{};
  bool awaits_range_;
  bool was_closed_by_range_ = false;
  std::int64_t ranges_left_;
  std::int64_t open_ranges_ = 0;
};

}  // namespace frametap::inline collect
