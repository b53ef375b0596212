// A graphics call, as the code that runs around it sees it.
#pragma once

#include <cstdint>

#include "recorder/core/abi.h"
#include "wire/functions.h"

namespace frametap::recorder {

struct HookedCall {
  wire::FunctionId id;
  const Word* arguments;  ///< Floating-point arguments are 0.
  const void* target;

  [[nodiscard]] wire::Hook hook() const { return wire::function(id).hook; }
  [[nodiscard]] bool has(std::uint8_t trait) const { return (wire::function(id).traits & trait) != 0; }
  /// The argument that the hook is about.
  [[nodiscard]] Word subject() const { return arguments[wire::function(id).hook_argument]; }
  /// The same for a 32-bit argument, whose register has anything in its upper half.
  [[nodiscard]] std::uint32_t subject32() const { return static_cast<std::uint32_t>(subject()); }
  /// `place` is negative for an argument that the function lacks.
  [[nodiscard]] std::int32_t integer_at(int place, std::int32_t otherwise = 0) const {
    return place >= 0 ? static_cast<std::int32_t>(arguments[place]) : otherwise;
  }
  [[nodiscard]] std::uint32_t unsigned_at(int place) const { return static_cast<std::uint32_t>(integer_at(place)); }
};

inline bool is_true(Word boolean) { return static_cast<std::uint32_t>(boolean) != 0; }

inline bool has_presented(const HookedCall& call, Word result) {
  using enum wire::Hook;
  return call.hook() == present || (call.hook() == present_unless_false && is_true(result)) ||
         (call.hook() == present_unless_negative && static_cast<std::int64_t>(result) >= 0);
}

/// False for a wait or a mapping that the app has told not to wait.
inline bool can_block(const HookedCall& call) {
  constexpr std::uint32_t map_unsynchronized = 0x20;
  if (call.hook() == wire::Hook::wait_with_timeout) return call.subject() != 0;
  if (call.hook() == wire::Hook::map_range) return (call.subject32() & map_unsynchronized) == 0;
  return call.has(wire::trait::blocking);
}

}  // namespace frametap::recorder
