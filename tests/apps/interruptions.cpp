// Leaves wrapped calls by every means other than returning, and enters them from signal handlers.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <vector>

#include "driver.h"
#include "scenarios.h"

namespace {

sigjmp_buf way_out;
volatile std::sig_atomic_t jumps = 0;

void set_timer(long microseconds) {
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void every_100_microseconds(void (*handler)(int), int flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(SIGALRM, &action, nullptr);
  set_timer(100);
}

void flush_under_fire(int flags) {
  every_100_microseconds(
      [](int) {
        glFlush();
        glClear(0);
      },
      flags);
  while (driver_clear_count() < 3000) glFlush();
  set_timer(0);
  std::printf("%ld %ld\n", driver_flush_count(), driver_clear_count());
}

void handler_calls() { flush_under_fire(0); }

/// The handler's stack is above the interrupted call's, which a test of depth alone would misread.
void handler_calls_on_own_stack() {
  char above[1 << 17];
  const stack_t stack{above, 0, sizeof above};
  sigaltstack(&stack, nullptr);
  flush_under_fire(SA_ONSTACK);
}

void handler_jumps() {
  if (sigsetjmp(way_out, 1) == 0) {
    every_100_microseconds([](int) {
      if (jumps == 2000) return;
      jumps = jumps + 1;
      siglongjmp(way_out, 1);
    });
  }
  while (jumps < 2000) glFlush();
  set_timer(0);
  for (int i = 0; i < 100'000; ++i) glClear(0);
  std::printf("%ld\n", driver_flush_count());
}

/// The buffer leaves what is on the stack as it was.
void sleep_deeper() {
  [[maybe_unused]] char untouched[4096];
  usleep(1000);
}

/// One sleep inside a graphics call, and two outside that must not seem to be inside the abandoned one.
void carry_on() {
  sleep_deeper();
  usleep(1000);
  glFinish();
}

void callback_jumps() {
  if (sigsetjmp(way_out, 0) == 0) glDebugMessageCallback([] { siglongjmp(way_out, 1); }, nullptr);
  carry_on();
}

void callback_throws() {
  // The first call of a function and the later ones take different paths.
  for (int i = 0; i < 2; ++i) {
    try {
      glDebugMessageCallback([] { throw std::runtime_error("caught"); }, nullptr);
    } catch (const std::runtime_error& error) {
      std::puts(error.what());
    }
  }
  carry_on();
}

/// The abandoned call's stack no longer exists, and lay just above the one that carries on.
void fiber_abandons_call() {
  constexpr std::size_t size = 1 << 18;
  char* stacks =
      static_cast<char*>(mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  static ucontext_t home;
  const auto run_on = [](char* stack, void (*body)()) {
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, size};
    fiber.uc_link = &home;
    makecontext(&fiber, body, 0);
    swapcontext(&home, &fiber);
  };
  run_on(stacks + size, [] { glDebugMessageCallback([] { setcontext(&home); }, nullptr); });
  munmap(stacks + size, size);
  run_on(stacks, carry_on);
}

void callback_calls() {
  glDebugMessageCallback(
      [] {
        glFinish();
        glFlush();
      },
      nullptr);
}

void cancellation() {
  const auto block_in_swap = [](void*) -> void* {
    struct Farewell {
      ~Farewell() { std::puts("unwound"); }
    } const farewell;
    glFlush();
    eglSwapBuffers(60'000, 1);
    return nullptr;
  };
  for (long i = 1; i <= 20; ++i) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, block_in_swap, nullptr);
    while (driver_flush_count() < i) std::this_thread::yield();
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  carry_on();
}

/// More threads, one after another, than the recorder has slots. Each makes its last call as it is destroyed.
void short_threads() {
  for (int i = 0; i < 5000; ++i) {
    std::thread([] {
      thread_local const struct LastCall {
        ~LastCall() { glClear(0); }
      } last_call;
      glFlush();
    }).join();
  }
}

void hold_threads(unsigned count) {
  pthread_barrier_t all_have_called{};
  pthread_barrier_init(&all_have_called, nullptr, count);
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      glFlush();
      pthread_barrier_wait(&all_have_called);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"handler-calls", handler_calls},
                       {"handler-calls-on-own-stack", handler_calls_on_own_stack},
                       {"handler-jumps", handler_jumps},
                       {"callback-jumps", callback_jumps},
                       {"callback-throws", callback_throws},
                       {"fiber-abandons-call", fiber_abandons_call},
                       {"callback-calls", callback_calls},
                       {"cancellation", cancellation},
                       {"short-threads", short_threads},
                       {"1000-threads", [] { hold_threads(1000); }},
                       {"3200-threads", [] { hold_threads(3200); }}});
}
