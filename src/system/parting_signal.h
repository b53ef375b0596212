// Has the kernel signal a process if this one dies, even by SIGKILL.
#pragma once

#include <sys/types.h>

#include <array>

#include "base/file.h"

namespace frametap::inline system {

class PartingSignal {
 public:
  /// A negative `target` is a process group.
  PartingSignal(pid_t target, int signal);
  /// Calls it off.
  ~PartingSignal();
  PartingSignal(const PartingSignal&) = delete;
  PartingSignal& operator=(const PartingSignal&) = delete;

  [[nodiscard]] bool is_armed() const { return is_armed_; }

 private:
  std::array<Descriptor, 2> pipe_;
  bool is_armed_ = false;
};

}  // namespace frametap::inline system
