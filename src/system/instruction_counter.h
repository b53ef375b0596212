// The processor's count of the instructions that a process and its descendants run in user code.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/file.h"

namespace frametap::inline system {

class InstructionCounter {
 public:
  /// It counts nothing.
  InstructionCounter() = default;
  explicit InstructionCounter(pid_t pid);

  /// Nothing where there is no such counter, as in most virtual machines, or once it has missed some of the time.
  [[nodiscard]] std::optional<std::int64_t> read() const;

 private:
  Descriptor event_;
};

}  // namespace frametap::inline system
