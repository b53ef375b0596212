// Stops all of the app's processes for a while. They go on even if frametap is killed meanwhile.
#pragma once

#include <map>

#include "launch/app.h"
#include "system/parting_signal.h"
#include "system/placement.h"

namespace frametap::inline launch {

class Brake {
 public:
  explicit Brake(const App& app) : app_(app) {}

  /// Learns of the processes, so that the first apply() is as prompt as the others.
  void prepare() { look_for_processes(false); }
  /// Stops those that it knows at once, and then looks for new ones.
  void apply();
  /// With `scatters`, the threads wake up on CPUs that are chosen anew.
  void release(bool scatters, const std::function<void()>& just_before);

 private:
  bool look_for_processes(bool stops_them);

  const App& app_;
  std::map<pid_t, PartingSignal> processes_;
  std::vector<std::pair<pid_t, pid_t>> threads_;  ///< Each has its process before it.
  Placement placement_;
};

}  // namespace frametap::inline launch
