// Ways for a frame to lose time. Times are in microseconds.
#include "faults.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

namespace {

using std::chrono::microseconds;
using Clock = std::chrono::steady_clock;

long cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

/// By the thread's own CPU time, so that it is the same work on a busy machine.
void work(long length) {
  for (const long end = cpu_time() + length; cpu_time() < end;) {
  }
}

/// A pipe is a file whose reads take as long as the writer likes.
void read_slowly(long length) {
  int ends[2];
  char byte = 0;
  if (pipe(ends) != 0) return;
  std::thread writer([&] {
    usleep(static_cast<useconds_t>(length));
    close(ends[1]);
  });
  if (read(ends[0], &byte, 1) == 0) close(ends[0]);
  writer.join();
}

void read_file(const std::string& path) {
  constexpr std::size_t size = std::size_t{256} << 20;
  // Untouched pages, so that all the time goes in the read.
  static void* const content = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int file = open(path.c_str(), O_RDONLY);
  if (read(file, content, size) >= 0) close(file);
}

std::mutex shared_state;
std::atomic<bool> is_held = false;

void hold_lock(long length) {
  const std::lock_guard lock(shared_state);
  is_held = true;
  usleep(static_cast<useconds_t>(length));
  is_held = false;
}

void wait_for_holder() {
  while (!is_held) usleep(50);
}

/// A frame limiter, which waits on a condition variable until the frame is due.
void limit_rate(long per_second) {
  static std::mutex mutex;
  static std::condition_variable never_signalled;
  static Clock::time_point due = Clock::now();
  due += std::chrono::nanoseconds(1'000'000'000 / per_second);
  std::unique_lock lock(mutex);
  never_signalled.wait_until(lock, due, [] { return false; });
}

void limit_rate_by_descriptor(long per_second) {
  static const int timer = [per_second] {
    const itimerspec ticks{{0, 1'000'000'000 / per_second}, {0, 1}};
    const int made = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(made, 0, &ticks, nullptr);
    return made;
  }();
  std::uint64_t count = 0;
  if (read(timer, &count, sizeof count) < 0) std::perror("timerfd");
}

/// Hands frames from a producer to the renderer.
struct Queue {
  std::mutex mutex;
  std::condition_variable changed;
  long length = 0;

  void put() {
    const std::lock_guard lock(mutex);
    ++length;
    changed.notify_one();
  }
  void take() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return length > 0; });
    --length;
  }
  void take_with_timeout() {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, std::chrono::seconds(10), [this] { return length > 0; });
    --length;
  }
} frames;

void pin_to_one_cpu() {
  cpu_set_t set{};
  CPU_SET(sched_getcpu(), &set);
  sched_setaffinity(0, sizeof set, &set);
}

/// Keeps a CPU busy until a time, whatever share of it the thread gets.
void hog(long length) {
  for (const auto end = Clock::now() + microseconds(length); Clock::now() < end;) {
  }
}

void print_statistics() {
  long running = 0;
  long runnable = 0;
  std::FILE* file = std::fopen("/proc/thread-self/schedstat", "r");
  if (std::fscanf(file, "%ld %ld", &running, &runnable) == 2) std::printf("%ld %ld\n", cpu_time() * 1000, runnable);
  std::fclose(file);
}

}  // namespace

void add_fault_steps(Steps& steps) {
  steps.plain.insert({
      {"wait-for-holder", wait_for_holder},
      {"lock", [] { const std::lock_guard lock(shared_state); }},
      {"produce", [] { frames.put(); }},
      {"consume", [] { frames.take(); }},
      {"consume-with-timeout", [] { frames.take_with_timeout(); }},
      {"one-cpu", pin_to_one_cpu},
      {"statistics", print_statistics},
      {"be-nice", [] { setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 19); }},
  });
  steps.with_number.insert({
      {"work", work},
      {"sleep", [](long n) { usleep(static_cast<useconds_t>(n)); }},
      {"sleep-unseen",
       [](long n) {
         const timespec length{0, n * 1000};
         syscall(SYS_nanosleep, &length, nullptr);
       }},
      {"read-slowly", read_slowly},
      {"hold-lock", hold_lock},
      {"limit", limit_rate},
      {"limit-by-timerfd", limit_rate_by_descriptor},
      {"hog", hog},
  });
  steps.with_text.insert({
      {"read-file", read_file},
      {"wait-for",
       [](const std::string& path) {
         while (access(path.c_str(), F_OK) != 0) usleep(1000);
       }},
      {"name", [](const std::string& text) { pthread_setname_np(pthread_self(), text.c_str()); }},
  });
}
