// Chooses the CPUs on which stopped threads wake up.
//
// The scheduler wakes a thread where it last ran. A lucky or unlucky arrangement of threads would thus last for a whole
// run, and can change its speed by a third.
#pragma once

#include <sched.h>

#include <functional>
#include <random>
#include <vector>

namespace frametap::inline system {

class Placement {
 public:
  Placement();

  /// While `wake` runs, each thread may use only one CPU, which is chosen at random and is not the caller's. A thread
  /// whose CPUs differ from this process's is left alone. `list_threads` is called if any may have begun meanwhile.
  void scatter(const std::vector<pid_t>& threads, const std::function<void()>& wake,
               const std::function<std::vector<pid_t>()>& list_threads);

 private:
  cpu_set_t allowed_{};
  std::vector<int> cpus_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace frametap::inline system
