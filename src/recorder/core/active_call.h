// Which graphics call, if any, the thread is inside.
#pragma once

#include <cstdint>
#include <optional>

#include "wire/functions.h"
#include "wire/record.h"

namespace frametap::recorder {

/// Where a wrapper's return address is kept on the stack.
using Frame = const std::uintptr_t*;

#if defined(__x86_64__)
#define FRAMETAP_THIS_FRAME (static_cast<::frametap::recorder::Frame>(__builtin_dwarf_cfa()) - 1)
#else
#define FRAMETAP_THIS_FRAME (static_cast<::frametap::recorder::Frame>(__builtin_frame_address(0)) + 1)
#endif

class ActiveCall {
 public:
  /// `call_tag` is wire::tag(wire::Kind::call, function).
  void enter(Frame frame, std::uint64_t call_tag) {
    frame_ = frame;
    mark_ = *frame ^ call_tag;
  }
  void leave() { frame_ = nullptr; }
  [[nodiscard]] bool was_left() const { return frame_ == nullptr; }

  /// The function, if this call is still on the stack above `inner`. An exception or a longjmp ends a call without
  /// telling its wrapper. The stack then either is shallower, or no longer has the wrapper's return address.
  [[nodiscard]] std::optional<wire::FunctionId> around(Frame inner) const {
    constexpr std::uintptr_t largest_stack = std::uintptr_t{64} << 20;
    const std::uintptr_t depth = reinterpret_cast<std::uintptr_t>(frame_) - reinterpret_cast<std::uintptr_t>(inner);
    if (frame_ == nullptr || depth == 0 || depth >= largest_stack) return std::nullopt;
    const wire::Record head{0, *frame_ ^ mark_};
    const wire::FunctionId function{head.name()};
    if (head.second != wire::tag(wire::Kind::call, function) || !wire::is_graphics(function)) return std::nullopt;
    return function;
  }

 private:
  Frame frame_ = nullptr;
  std::uint64_t mark_ = 0;  ///< The return address and the tag in one word, which saves the hot path a store.
};

}  // namespace frametap::recorder
