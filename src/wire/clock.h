// The two clocks that a recording can run on.
#pragma once

#include <cstdint>
#include <ctime>

#include "wire/record.h"

namespace frametap::wire {

enum class Clock : std::uint32_t { counter, monotonic };

/// The processor's counter, unfenced: a fence would double the cost of a recorded call.
[[gnu::always_inline]] inline Ticks read_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  Ticks ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
#error "frametap supports x86-64 and aarch64"
#endif
}

using GetTime = int(clockid_t, timespec*);

inline Ticks read_monotonic(GetTime* get_time = clock_gettime) {
  timespec now{};
  get_time(CLOCK_MONOTONIC, &now);
  return static_cast<Ticks>(now.tv_sec) * 1'000'000'000 + static_cast<Ticks>(now.tv_nsec);
}

inline Ticks read_clock(Clock clock, GetTime* get_time = clock_gettime) {
  return clock == Clock::counter ? read_counter() : read_monotonic(get_time);
}

}  // namespace frametap::wire
