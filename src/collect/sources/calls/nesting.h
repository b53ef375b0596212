// Decides which of a thread's OS calls were inside a graphics call.
//
// The recorder says which graphics call it takes to be in progress. It is wrong if that call was left by longjmp or an
// exception, so such an OS call is held until a graphics call returns whose time encloses it, or one that shows that
// none will.
#pragma once

#include "model/spans.h"

namespace frametap::inline collect {

class Nesting {
 public:
  /// A driver that spins makes any number of OS calls in one graphics call. Beyond this many, the recorder is believed.
  static constexpr std::size_t most_held = 2048;

  /// Calls are added to `out` as they are settled.
  void hold(NameId name, Nanoseconds start, Nanoseconds duration, NameId said_inside, SpanBatch& out);

  /// A graphics call that began at `start` has returned. If it was not itself inside another, no call is left held.
  void graphics_call_returned(Nanoseconds start, bool is_outermost, SpanBatch& out);

  /// For a thread that has ended.
  void release_all(SpanBatch& out) { graphics_call_returned(Nanoseconds::max(), true, out); }

  [[nodiscard]] bool holds_any() const { return held_.size() > 0; }

 private:
  SpanBatch held_;
};

}  // namespace frametap::inline collect
