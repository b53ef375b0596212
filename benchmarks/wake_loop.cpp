// Prints the nanoseconds that an unlock, a signal and a post take when no thread waits. The first and the last include
// taking the lock or the semaphore again, in a way that has no wrapper.
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "wire/clock.h"

namespace {

/// The quickest of many short rounds, which are those that nothing interrupted.
template <class Step>
double time_of(Step step) {
  constexpr int steps = 5000;
  double best = 1e9;
  for (int round = 0; round < 1000; ++round) {
    const auto start = frametap::wire::read_monotonic();
    for (int done = 0; done < steps; ++done) step();
    best = std::min(best, static_cast<double>(frametap::wire::read_monotonic() - start) / steps);
  }
  return best;
}

}  // namespace

int main() {
  // The C library takes short cuts in a process that has only ever had one thread.
  std::thread([] {}).join();
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::printf("%f %f %f\n", time_of([&] { pthread_mutex_trylock(&mutex), pthread_mutex_unlock(&mutex); }),
              time_of([&] { pthread_cond_signal(&condition); }),
              time_of([&] { sem_post(&semaphore), sem_trywait(&semaphore); }));
}
