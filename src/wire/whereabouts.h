// What a thread is in the middle of. It stays in the thread's own memory, where keeping it costs next to nothing. The
// collector reads it from there only if the app stops making frames.
#pragma once

#include <cstdint>
#include "wire/waits.h"

namespace frametap::wire {

/// The layout of the recorder's ActiveCall.
struct LatestGraphicsCall {
  std::uint64_t frame;  ///< 0 once the call has returned.
  std::uint64_t tag;    ///< As in the call's record.
};

struct Whereabouts {
  static constexpr std::uint32_t kept_zones = 16;

  std::uint32_t os_call = 0;      ///< A FunctionId plus 1, or 0.
  std::uint32_t has_context = 0;  ///< A GL context is current, and has not been destroyed.
  /// Of the OS call's wrapper: its record of the caller's frame pointer and return address, and the caller's stack
  /// pointer.
  std::uint64_t frame_record = 0, callers_stack = 0;
  /// What the OS call waits for, if that is in memory, and when it began.
  Waitable awaited;
  Ticks since = 0;
  std::uint32_t depth = 0;
  std::uint32_t zones[kept_zones] = {};  ///< Places in AnnotationNames, by depth. Deeper ones wrap around.

  void enter_zone(std::uint32_t place) { zones[depth++ % kept_zones] = place; }
  void leave_zone() { depth -= depth > 0 ? 1 : 0; }
};

}  // namespace frametap::wire
