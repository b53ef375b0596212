// OpenMP's constructs a known number of times, or with an argument, frames in which a worker is the last to finish.
#include <omp.h>
#include <stdio.h>
#include <time.h>

#include "frametap/frametap.h"

// A macro, so that the time is that of the function which uses it.
#define BURN(microseconds)                                                              \
  for (const long end = cpu_microseconds() + (microseconds); cpu_microseconds() < end;) \
    for (volatile int round = 0; round < 20000; ++round) continue

static long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) void prepare(void) { BURN(3000); }
__attribute__((noinline)) void solve_large_part(void) { BURN(9000); }

int main(int count, char** words) {
  (void)words;
  for (int frame = 0; count > 1 && frame < 40; ++frame) {
    prepare();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) solve_large_part();
    frametap_frame_mark();
  }
  int sum = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
  for (int region = 0; count == 1 && region < 5; ++region) {
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
      sum += 1;
#pragma omp barrier
      omp_set_lock(&lock);
      sum += 10;
      omp_unset_lock(&lock);
      for (int task = 0; task < 3; ++task) {
#pragma omp task
        BURN(2000);
      }
#pragma omp taskwait
    }
  }
  printf("%d\n", sum);
}
