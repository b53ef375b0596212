// Follows what a driver asks of the OS inside a graphics call, to tell how much of a long call was a wait.
//
// NVIDIA's driver waits in a loop of sched_yield, whose calls are each too short to be recorded. It may also return
// from a swap at once, and take the wait in whichever GL command comes next.
#pragma once

#include "recorder/core/thread_marks.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {

/// Both are for an OS call inside the graphics call `inside`, which is from ActiveCall::around(). Yields that follow
/// each other closely are stored as one call.
void note_yield_inside(std::uint32_t inside, wire::Ticks start, wire::Ticks end);
void note_os_call_inside(wire::Ticks duration);

/// What went on inside a graphics call.
struct InnerTimes {
  wire::Ticks polling = 0;
  wire::Ticks in_os = 0;
};

/// The graphics call has returned, and is about to be stored.
InnerTimes take_inner_times();

/// The recorder has made a GL call just before the app's, and has taken a wait that the app's call would have taken.
/// That call then counts from `start`.
void give_wait_to_next_call(wire::Ticks start, wire::Ticks end);
/// Returns that time once, and otherwise 0.
wire::Ticks take_early_start();

[[gnu::cold]] void store_long_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end);

/// `call_tag` is wire::tag(wire::Kind::call, function).
template <auto StoreLong = store_long_call>
[[gnu::always_inline]] inline void store_graphics_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end) {
  const wire::Ticks duration = end - start;
  if (duration < stream.plain_call_limit) [[likely]] {
    store<1>({start, call_tag | duration});
  } else {
    StoreLong(call_tag, start, end);
  }
}

}  // namespace frametap::recorder
