// Notices that the app has stopped making frames, and looks at what its thread is stuck in. A frame is recorded only
// when it ends, so one that never does would leave no trace.
#pragma once

#include <optional>
#include <string>

#include "capture/annotation_names.h"
#include "capture/target.h"

namespace frametap {

class HangWatch {
 public:
  HangWatch(Target& target, AnnotationNames& annotations) : target_(target), annotations_(annotations) {}

  /// Whether the latest frame is so long ago that its thread should be looked at now.
  [[nodiscard]] bool is_due(Nanoseconds now) const;
  /// For that thread, which is still there. `slot` is null if its memory cannot be read from here.
  void look(Nanoseconds now, const Thread& thread, const wire::ThreadSlot* slot);
  /// Adds the unfinished frame to the capture, unless the app was only shutting down.
  void finish(bool ended_by_signal);

 private:
  struct Sighting {
    Nanoseconds frame_end;
    Nanoseconds time;
    std::optional<wire::FunctionId> graphics_call;  ///< The latest.
    bool is_in_graphics_call = false;
    std::optional<wire::FunctionId> os_call;
    std::string zone;
    bool was_read = false;
    bool was_stopped = false;
  };

  static UnfinishedFrame describe(const Sighting& seen);

  Target& target_;
  AnnotationNames& annotations_;
  std::optional<Sighting> latest_;
};

}  // namespace frametap
