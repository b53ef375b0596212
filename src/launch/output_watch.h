// Passes the app's output on, and looks for cues in it.
//
// Standard output goes through a pseudo-terminal, since programs hold back what they print to a pipe. A process of its
// own does the copying, so the app can go on printing whatever becomes of frametap.
#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "base/time.h"
#include "launch/cues.h"

namespace frametap::inline launch {

class OutputWatch {
 public:
  /// It is small enough to pass through a pipe in one piece.
  struct Sighting {
    Cue cue;
    Nanoseconds time;  ///< Of CLOCK_MONOTONIC.
    char name[112];
  };

  /// Signals must be blocked already, and frametap must hold nothing yet that should end with it.
  explicit OutputWatch(const CueOptions& options);

  /// In the app's process, before it runs its program.
  void redirect() const;
  /// In frametap's, after that.
  void let_go();

  /// The next cue that the app has printed, if there is one.
  std::optional<Sighting> take_sighting();
  /// Waits until all has been passed on. While processes are left running, that may be never, so it waits a moment.
  void finish(bool has_app_ended);

 private:
  Descriptor for_output_;
  Descriptor for_errors_;  ///< Not open if both go to the same place.
  Descriptor news_;
};

}  // namespace frametap::inline launch
