// Copies the stack of a thread that is blocked, without stopping it. The kernel tells its stack pointer and its pc.
#pragma once

#include <optional>
#include <vector>

#include "wire/functions.h"
#include "wire/shared_memory.h"
#include "wire/stacks.h"

namespace frametap::inline collect {

struct BlockedThread {
  /// Nothing if the thread is running, or woke meanwhile, or cannot be read. Nothing either if it is in a recorded
  /// call, which gives its own stack when it returns, unless `in_calls_too`.
  static std::optional<BlockedThread> look_at(std::int64_t pid, std::int64_t tid, const wire::ThreadSlot& slot,
                                              bool in_calls_too);

  wire::Registers registers;
  std::vector<std::uint8_t> stack;
  std::optional<wire::FunctionId> call;  ///< The OS call that it is in.
  /// Those of that call's caller. They have the frame pointer, without which some code cannot be unwound.
  std::optional<wire::Registers> callers_registers;
};

}  // namespace frametap::inline collect
