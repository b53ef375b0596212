// Notices that the app has stopped making frames, and looks at what its thread is stuck in. A frame is recorded only
// when it ends, so one that never does would leave no trace.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collect/sources/calls/annotation_names.h"
#include "collect/target.h"

namespace frametap::inline collect {

class HangWatch {
 public:
  HangWatch(Target& target, AnnotationNames& annotations) : target_(target), annotations_(annotations) {}

  /// The threads whose process has made no frame for so long that they should be looked at now.
  [[nodiscard]] std::vector<ThreadId> due(Nanoseconds now);
  /// For one of those, which has made `calls` so far. `slot` is null if its memory cannot be read from here.
  void look(Nanoseconds now, const Thread& thread, std::uint64_t calls, const wire::ThreadSlot* slot);
  /// From now until its next frame, the app is shutting down.
  void see_interrupt(Nanoseconds now) { interrupted_at_ = interrupted_at_.value_or(now); }
  /// Adds the unfinished frame to the capture, unless the app was only shutting down.
  void finish(bool has_app_failed);

 private:
  struct Sighting {
    CaptureBuilder::FramesSoFar frames;
    Nanoseconds time{};
    std::uint64_t calls = 0;
    Nanoseconds still_since{};                      ///< It has ended no call since then.
    std::optional<wire::FunctionId> graphics_call;  ///< The latest.
    bool is_in_graphics_call = false;
    std::optional<wire::FunctionId> os_call;
    std::string zone;
    bool was_read = false;
    bool was_stopped = false;
    bool has_torn_down = false;  ///< Since. The rest is then as it was before.

    [[nodiscard]] Nanoseconds without_frames() const { return time - frames.present.end; }
    [[nodiscard]] bool had_begun_frame() const;
  };

  [[nodiscard]] bool has_hung(const Sighting& seen, bool has_app_failed) const;
  static UnfinishedFrame describe(const Sighting& seen);

  Target& target_;
  AnnotationNames& annotations_;
  std::map<ProcessId, Sighting> latest_;
  std::optional<Nanoseconds> interrupted_at_;
  Nanoseconds next_look_{};
  Nanoseconds latest_frame_{};  ///< Of any process.
};

}  // namespace frametap::inline collect
