// Calls one cheap function of a library as fast as it can, and prints the nanoseconds that a call takes.
//
//   library_loop plain|floor CALLS LIBRARY FUNCTION [NUMBER|memory]...
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "floor.h"

namespace {

using Function = void(long, long, long, long, long, long);
Function* real = nullptr;

[[gnu::noinline]] void on_floor(long a, long b, long c, long d, long e, long f) {
  time_call(1, real, a, b, c, d, e, f);
}

}  // namespace

int main(int count, char** words) {
  void* library = count >= 5 ? dlopen(words[3], RTLD_NOW) : nullptr;
  if (library == nullptr) return 2;
  for (const char* name : {"cuInit", "MPI_Init"}) {
    if (auto* start = reinterpret_cast<Function*>(dlsym(library, name))) start(0, 0, 0, 0, 0, 0);
  }
  static long memory[64];
  long given[6] = {};
  for (int at = 5; at < std::min(count, 11); ++at)
    given[at - 5] =
        std::string_view(words[at]) == "memory" ? reinterpret_cast<long>(memory) : std::strtol(words[at], nullptr, 0);
  real = reinterpret_cast<Function*>(dlsym(library, words[4]));
  Function* volatile const function = std::string_view(words[1]) == "floor" ? on_floor : real;
  const long calls = std::strtol(words[2], nullptr, 10);
  const auto start = std::chrono::steady_clock::now();
  for (long call = 0; call < calls; ++call) function(given[0], given[1], given[2], given[3], given[4], given[5]);
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", elapsed.count() / static_cast<double>(calls));
}
