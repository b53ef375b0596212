// The least that any call profiler can do: read the counter twice and store 16 bytes, into a 64 KB buffer that nobody
// reads.
#pragma once

#include <cstdint>

#include "wire/clock.h"

// Visible outside, so that the compiler keeps the stores.
inline thread_local frametap::wire::Record floor_records[4096];
inline thread_local std::uint32_t floor_count;

template <class Function, class... Arguments>
[[gnu::always_inline]] inline void time_call(std::uint64_t id, Function* real, Arguments... arguments) {
  const std::uint64_t start = frametap::wire::read_counter();
  real(arguments...);
  const std::uint64_t end = frametap::wire::read_counter();
  floor_records[floor_count++ % 4096] = {start, (end - start) | id << 32};
}
