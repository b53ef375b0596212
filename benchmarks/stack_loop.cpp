// Spins for some seconds at the bottom of a 25 KB stack, and prints the part of that time which it lost in gaps of 1 to
// 200 microseconds. Longer gaps are other programs' turns.
#include <cstdio>
#include <cstdlib>

#include "wire/clock.h"

namespace {

using frametap::wire::read_monotonic;

[[gnu::noinline]] double spin(int depth, double seconds) {
  volatile char room[1200] = {};
  if (depth > 0) return spin(depth - 1, seconds) + room[0];
  double lost = 0, all = 0;
  for (auto last = read_monotonic(); all < seconds * 1e9;) {
    const auto now = read_monotonic();
    const auto gap = static_cast<double>(now - last);
    last = now;
    if (gap < 200'000) all += gap, lost += gap > 1000 ? gap : 0;
  }
  return lost / all;
}

}  // namespace

int main(int /*count*/, char** arguments) { std::printf("%f\n", spin(20, std::strtod(arguments[1], nullptr))); }
