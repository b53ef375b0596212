// perf's samples of a process and its descendants, each with the registers and the top of the stack.
#pragma once

#include "base/time.h"
#include "system/perf_rings.h"
#include "wire/stacks.h"

namespace frametap::stacks {

class PerfSampler {
 public:
  struct Sample {
    pid_t pid;
    pid_t tid;
    Nanoseconds time;  ///< On CLOCK_MONOTONIC.
    bool is_of_page_faults;
    wire::Registers registers;
    Bytes stack;
  };

  /// Throws Error, with the reason, if this user may not have them.
  PerfSampler(pid_t pid, Nanoseconds period);

  void drain(const std::function<void(const Sample&)>& take);

  /// Whether each sample wakes whoever polls the rings. That doubles a sample's cost to the app, and cannot be changed
  /// in an event that is open, so there are two that take turns.
  void wake_for_each_sample(bool wakes);

  /// If not, the samples that would fall in the kernel are dropped.
  [[nodiscard]] bool sees_kernel() const { return sees_kernel_; }
  [[nodiscard]] PerfRings& rings() const { return *rings_; }

 private:
  std::unique_ptr<PerfRings> rings_;
  std::optional<std::size_t> waking_event_;
  bool wakes_ = false;
  bool sees_kernel_ = true;
};

}  // namespace frametap::stacks
