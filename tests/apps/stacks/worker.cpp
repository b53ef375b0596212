// A plug-in. Its two builds have the same code at the same place, under different names.
#include "burn.h"

extern "C" [[gnu::noinline]] void WORK(double ms) { BURN(ms); }

extern "C" void run(double ms) {
  WORK(ms);
  asm volatile("");
}
