// The floor as a preloaded wrapper.
#include "floor.h"

#include <dlfcn.h>

#define FLOOR_WRAPPER(id, name, parameters, ...)                                                 \
  extern "C" void name parameters;                                                               \
  static auto* const real_##name = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
  void name parameters { time_call(id, real_##name, __VA_ARGS__); }

FLOOR_WRAPPER(1, glBlendColor, (float r, float g, float b, float a), r, g, b, a)
FLOOR_WRAPPER(2, glBindBuffer, (unsigned target, unsigned buffer), target, buffer)
FLOOR_WRAPPER(3, glEnable, (unsigned capability), capability)
FLOOR_WRAPPER(4, glDisable, (unsigned capability), capability)
