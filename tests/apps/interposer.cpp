// Another tool's preload: it passes glFlush and eglSwapBuffers on, and draws an overlay at each swap.
#include <dlfcn.h>

#include <cstdio>

#include "driver.h"

namespace {

struct Tally {
  long flushes = 0;
  long swaps = 0;
  ~Tally() {
    if (swaps > 0) std::printf("interposer saw %ld flushes and %ld swaps\n", flushes, swaps);
  }
} tally;

}  // namespace

void glFlush() {
  static auto* const next = reinterpret_cast<decltype(&glFlush)>(dlsym(RTLD_NEXT, "glFlush"));
  ++tally.flushes;
  next();
}

unsigned eglSwapBuffers(std::intptr_t milliseconds, std::intptr_t surface) {
  static auto* const next = reinterpret_cast<decltype(&eglSwapBuffers)>(dlsym(RTLD_NEXT, "eglSwapBuffers"));
  ++tally.swaps;
  glClear(0);
  return next(milliseconds, surface);
}
