// Marks the edges of blocking calls and of frames, so that the collector can tell a thread's state between them.
#pragma once

#include <cstdint>

#include "wire/functions.h"
#include "wire/record.h"

namespace frametap::recorder {

/// A call that lasts this long may have been waiting, whatever its name.
inline constexpr double long_call_ns = 200'000;

/// What is known of the stretch of time that a mark ends.
struct Stretch {
  wire::Ticks polling = 0;    ///< How much of it went on asking again and again whether a wait was over.
  bool for_producer = false;  ///< The thread was waiting for a camera, or for another stream's producer.
};

/// Whether a blocking call that ends no frame may be marked now. Those that may not are counted.
bool may_mark_thread();

/// The thread is about to enter `function`. Returns the time, which is the call's start.
wire::Ticks mark_thread_entering(wire::FunctionId function);

/// The thread has just left a blocking call, or ended a frame.
void mark_thread_at(wire::Ticks time, Stretch stretch = {});

/// Marks both edges of a call that has just returned, and that nobody knew would be long. `in_os` is how much of it
/// went on OS calls.
void mark_past_call(wire::FunctionId function, wire::Ticks start, wire::Ticks end, wire::Ticks in_os, Stretch stretch);

/// An OS call has returned. Such times help to tell where the thread slept.
void count_time_in_os(wire::Ticks duration);

/// The app has asked whether a stream has a new frame. A loop that does little else is marked as a wait for the
/// stream's producer, when it ends.
void note_poll_of_producer(wire::FunctionId function, wire::Ticks start, wire::Ticks end);

/// Whether such a loop may be in progress.
bool is_polling_producer();

}  // namespace frametap::recorder
