// Walks a copy of a thread's stack, from the innermost frame out.
#pragma once

#include <functional>
#include <vector>

#include "stacks/module.h"
#include "wire/stacks.h"

namespace frametap::stacks {

struct Frame {
  Place* place = nullptr;       ///< Null where callers are or may be missing.
  std::uint64_t stack_end = 0;  ///< Its part of the stack lies below this. 0 if that is not known.
};

/// Null for an address that is not code.
using PlaceFinder = std::function<Place*(std::uint64_t address)>;

/// `stack` starts at the stack pointer. With `is_caller`, the pc is a return address. Unless the walk reaches the
/// thread's first function, the last frame has no place.
void unwind(wire::Registers registers, Bytes stack, const PlaceFinder& find, std::vector<Frame>& frames,
            bool is_caller = false);

}  // namespace frametap::stacks
