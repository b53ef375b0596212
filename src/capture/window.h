// The part of a run that goes into the capture. A call is in it if it starts in it.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>

#include "base/time.h"
#include "model/ids.h"

namespace frametap {

struct WindowOptions {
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

  auto operator<=>(const Surface&) const = default;
};

/// It opens once both the delay and the skipped frames are over, and closes with the duration or the frame count,
/// whichever ends first. Frames are counted for each surface, and the first to reach a count decides.
class Window {
 public:
  explicit Window(const WindowOptions& options);

  /// While this holds, presents must be shown to see_present() before the calls around them are judged.
  [[nodiscard]] bool depends_on_presents() const;
  void see_present(Surface surface, Nanoseconds start, Nanoseconds end);

  /// Either is Nanoseconds::max() until it is known.
  [[nodiscard]] Nanoseconds begin() const { return begin_; }
  [[nodiscard]] Nanoseconds end() const { return end_; }
  [[nodiscard]] bool contains(Nanoseconds time) const { return time >= begin_ && time < end_; }

 private:
  void open(Nanoseconds time);

  WindowOptions options_;
  Nanoseconds begin_ = Nanoseconds::max();
  Nanoseconds end_ = Nanoseconds::max();
  std::map<Surface, std::int64_t> presents_;  ///< Before the window opens, those so far; then those inside it.
  bool has_all_frames_ = false;
};

}  // namespace frametap
