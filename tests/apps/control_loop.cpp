// Locks its memory as a robot's control loop does, and then makes calls. It is small, so that it fits a user's limit.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

#include "driver.h"

int main() {
  std::printf("mlockall %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
  for (int call = 0; call < 1'000'000; ++call) glFlush();
  void* later = mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // Locked pages are there at once, and cannot be given back.
  const bool is_locked = later != MAP_FAILED && madvise(later, 1 << 20, MADV_DONTNEED) != 0;
  std::printf("later memory is %s\n", is_locked ? "locked" : "not locked");
}
