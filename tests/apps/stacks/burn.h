// Work that is measured in CPU time, so that it gets its samples however busy the machine is.
#pragma once

#include <ctime>

inline double cpu_ms() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// Macros, so that the time is that of the line which uses them.
#define FOR_MS(length) for (const double until = cpu_ms() + (length); cpu_ms() < until;)
#define BURN(length) FOR_MS(length) for (int step = 0; step < 50'000; ++step) asm volatile("")

// Each is a function of its own, and its calls are no jumps.
#ifdef __clang__
#define STEP [[gnu::noinline, clang::disable_tail_calls]]
#else
#define STEP [[gnu::noinline, gnu::optimize("no-optimize-sibling-calls", "no-ipa-icf")]]
#endif
