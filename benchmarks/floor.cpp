// The least that any call profiler can do: a preloaded wrapper that reads the counter twice and stores 16 bytes, into
// a 64 KB buffer that nobody reads.
#include <dlfcn.h>

#include <cstdint>

#include "wire/clock.h"

using frametap::wire::read_counter;
using frametap::wire::Record;

// Visible outside, so that the compiler keeps the stores.
thread_local Record floor_records[4096];
thread_local std::uint32_t floor_count;

#define FLOOR_WRAPPER(id, name, parameters, ...)                                                 \
  extern "C" void name parameters;                                                               \
  static auto* const real_##name = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
  void name parameters {                                                                         \
    const std::uint64_t start = read_counter();                                                  \
    real_##name(__VA_ARGS__);                                                                    \
    const std::uint64_t end = read_counter();                                                    \
    floor_records[floor_count++ % 4096] = {start, (end - start) | std::uint64_t{id} << 32};      \
  }

FLOOR_WRAPPER(1, glBlendColor, (float r, float g, float b, float a), r, g, b, a)
FLOOR_WRAPPER(2, glBindBuffer, (unsigned target, unsigned buffer), target, buffer)
FLOOR_WRAPPER(3, glEnable, (unsigned capability), capability)
FLOOR_WRAPPER(4, glDisable, (unsigned capability), capability)
