// Times a call into the C library.
#pragma once

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/core/recording.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {

inline bool tracing_os_calls() { return recording_is_on() && recording.settings.trace_os != 0; }

/// Stores a call that has just returned, unless it was shorter than the threshold.
void finish_os_call(wire::FunctionId function, wire::Ticks start, Frame frame);

template <class... Arguments>
[[gnu::always_inline]] inline Word os_call(wire::FunctionId function, NextSymbol& next, Arguments... arguments) {
  // Called as variadic, which open, fcntl and ioctl need and the others do not mind.
  auto* real = next.as<Word(...)>();
  if (!tracing_os_calls()) return real(arguments...);
  const wire::Ticks start = now();
  const Word result = real(arguments...);
  finish_os_call(function, start, FRAMETAP_THIS_FRAME);
  return result;
}

}  // namespace frametap::recorder
