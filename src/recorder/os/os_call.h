// Times a call into the C library.
#pragma once

#include <utility>

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/os/uses.h"

namespace frametap::recorder {

inline bool tracing_os_calls() { return recording_is_on() && recording.settings.trace_os != 0; }

/// Stores a call that has just returned, unless it was shorter than the threshold.
void finish_os_call(wire::FunctionId function, wire::Ticks start, wire::Ticks end, Frame frame, bool awaits_thread);

/// `Place` is that of the argument which `Use` is about.
template <OsUse Use = OsUse::none, unsigned Place = 0, class... Arguments>
[[gnu::always_inline]] inline Word os_call(wire::FunctionId function, NextSymbol& next, Arguments... arguments) {
  // Called as variadic, which open, fcntl and ioctl need and the others do not mind.
  auto* real = next.as<Word(...)>();
  if (!tracing_os_calls()) return real(arguments...);
  const std::uint32_t outer = std::exchange(whereabouts.os_call, static_cast<std::uint32_t>(function) + 1);
  whereabouts.frame_record = reinterpret_cast<Word>(__builtin_frame_address(0));
  whereabouts.callers_stack = reinterpret_cast<Word>(FRAMETAP_THIS_FRAME);
  const Word words[7] = {to_word(arguments)...};
  OsCall call{function, Use, Place, words, FRAMETAP_THIS_FRAME, now()};
  if constexpr (Use != OsUse::none) before_use(call);
  whereabouts.awaited = call.object;
  whereabouts.since = call.start;
  const Word result = real(arguments...);
  const wire::Ticks end = now();
  whereabouts.os_call = outer;
  whereabouts.frame_record = 0;
  finish_os_call(function, call.start, end, FRAMETAP_THIS_FRAME, awaits_thread(Use));
  if constexpr (Use != OsUse::none) after_use(call, result, end);
  return result;
}

}  // namespace frametap::recorder
