// The source that follows the cues in the app's output: they open and close the window, and mark a benchmark's phases.
#pragma once

#include "collect/source.h"
#include "launch/output_watch.h"

namespace frametap::inline collect {

/// A run keeps one more than this, so that its reader can tell that there were too many.
inline constexpr std::size_t most_phases = 100;

class CueLog final : public Source {
 public:
  CueLog(Target& target, OutputWatch& output) : target_(target), output_(output) {}

  void wake() override;

 private:
  void take_phase_cue(Cue cue, std::string_view name, Nanoseconds time);

  Target& target_;
  OutputWatch& output_;
  std::string open_name_;  ///< As it was printed.
  bool is_open_ = false;
  bool is_ready_ = false;
};

}  // namespace frametap::inline collect
