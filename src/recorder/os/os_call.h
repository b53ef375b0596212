// Times a call into the C library.
#pragma once

#include <utility>

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {

inline bool tracing_os_calls() { return recording_is_on() && recording.settings.trace_os != 0; }

/// Stores a call that has just returned, unless it was shorter than the threshold.
void finish_os_call(wire::FunctionId function, wire::Ticks start, Frame frame);

/// Both store a wire::WakeUp if the call, which has just returned, was long and outside any graphics call.
void note_wake_up(wire::FunctionId function, wire::Ticks start);
void note_if_counter_read(int descriptor, wire::Ticks start);

template <class... Arguments>
[[gnu::always_inline]] inline Word os_call(wire::FunctionId function, NextSymbol& next, Arguments... arguments) {
  // Called as variadic, which open, fcntl and ioctl need and the others do not mind.
  auto* real = next.as<Word(...)>();
  if (!tracing_os_calls()) return real(arguments...);
  const std::uint32_t outer = std::exchange(whereabouts.os_call, static_cast<std::uint32_t>(function) + 1);
  whereabouts.frame_record = reinterpret_cast<Word>(__builtin_frame_address(0));
  whereabouts.callers_stack = reinterpret_cast<Word>(FRAMETAP_THIS_FRAME);
  const wire::Ticks start = now();
  const Word result = real(arguments...);
  whereabouts.os_call = outer;
  whereabouts.frame_record = 0;
  finish_os_call(function, start, FRAMETAP_THIS_FRAME);
  if ((wire::function(function).traits & wire::trait::timed_wait) != 0 && static_cast<int>(result) == 0)
    note_wake_up(function, start);
  if (function == wire::read_id && result == sizeof(std::uint64_t)) {
    const Word words[] = {to_word(arguments)...};
    note_if_counter_read(static_cast<int>(words[0]), start);
  }
  return result;
}

}  // namespace frametap::recorder
