// Which graphics call, if any, the thread is inside.
#pragma once

#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

/// A wrapper's stack frame. On x86-64 and aarch64 alike it starts with these two words.
struct Frame {
  const Frame* previous;
  const void* return_address;
};

#define FRAMETAP_THIS_FRAME static_cast<const ::frametap::recorder::Frame*>(__builtin_frame_address(0))

struct ActiveCall {
  const Frame* frame = nullptr;
  const void* return_address = nullptr;
  std::uint64_t tag = 0;

  /// Whether this call is still on the stack above `inner`. An exception or a longjmp ends a call without telling its
  /// wrapper; the stack then either is shallower, or has been written over.
  [[nodiscard]] bool encloses(const Frame* inner) const {
    constexpr std::uintptr_t largest_stack = std::uintptr_t{64} << 20;
    const std::uintptr_t depth = reinterpret_cast<std::uintptr_t>(frame) - reinterpret_cast<std::uintptr_t>(inner);
    return frame != nullptr && depth != 0 && depth < largest_stack && frame->return_address == return_address;
  }

  [[nodiscard]] std::uint32_t function() const { return wire::Record{0, tag}.name(); }
};

[[gnu::visibility("hidden")]] inline constinit thread_local ActiveCall active_call;

}  // namespace frametap::recorder
