// Estimates how much time the recording took from the app, for `Overhead (%)`.
#pragma once

#include <unordered_map>

#include "base/time.h"
#include "model/ids.h"

namespace frametap::inline collect {

class Overhead {
 public:
  /// All that one thread has paid to the recorder so far.
  void set_recorders_cost(Nanoseconds cost) { of_recorder_ = std::max(of_recorder_, cost); }
  void add_perf_sample(ThreadId thread) { latest_[thread].in_kernel += cost_of_sample; }
  void add_perf_switch(ThreadId thread) { latest_[thread].in_kernel += cost_of_switch; }
  void add_perf_system_call(ThreadId thread) { latest_[thread].in_kernel += cost_of_system_call; }
  void add_wait_for_cpu(ThreadId thread, Nanoseconds time) { latest_[thread].waiting += time; }
  void add_collectors_work(Nanoseconds cpu_time) { of_collector_ += cpu_time; }

  /// Each part is that of the thread that paid most of it since the last call, so no thread has to be remembered.
  Nanoseconds update() {
    Costs most;
    for (const auto& [thread, costs] : latest_)
      most = {std::max(most.in_kernel, costs.in_kernel), std::max(most.waiting, costs.waiting)};
    latest_.clear();
    sums_ = {sums_.in_kernel + most.in_kernel, sums_.waiting + most.waiting};
    // The collector costs the app nothing while a core is free, and no more than its own CPU time when none is.
    return of_recorder_ + sums_.in_kernel + std::min(sums_.waiting, of_collector_);
  }

 private:
  /// The kernel's work for perf cannot be seen from here. These are typical figures from virtual machines.
  static constexpr Nanoseconds cost_of_sample{10'000}, cost_of_switch{2'000}, cost_of_system_call{2'500};

  struct Costs {
    Nanoseconds in_kernel{}, waiting{};
  };

  std::unordered_map<ThreadId, Costs> latest_;
  Costs sums_;
  Nanoseconds of_recorder_{}, of_collector_{};
};

}  // namespace frametap::inline collect
