// Calls into the C library, and prints all that it can observe of them.
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <thread>

#include "driver.h"
#include "scenarios.h"

// Condition variables as programs built before 2003 know them. Only x86-64 has two versions.
extern "C" int old_cond_init(pthread_cond_t*, const pthread_condattr_t*);
extern "C" int old_cond_signal(pthread_cond_t*);
extern "C" int old_cond_wait(pthread_cond_t*, pthread_mutex_t*);
#if defined(__x86_64__)
#define OLDEST_VERSION "GLIBC_2.2.5"
#else
#define OLDEST_VERSION "GLIBC_2.17"
#endif
asm(".symver old_cond_init, pthread_cond_init@" OLDEST_VERSION);
asm(".symver old_cond_signal, pthread_cond_signal@" OLDEST_VERSION);
asm(".symver old_cond_wait, pthread_cond_wait@" OLDEST_VERSION);

namespace {

void one_of_each() {
  const int file = open("made", O_RDWR | O_CREAT | O_TRUNC, 0640);
  char text[4] = "";
  struct stat status {};
  std::printf("%d %zd\n", file, write(file, "abc", 3));
  const ssize_t length = pread(file, text, 3, 0);
  fstat(file, &status);
  std::printf("%zd %s %o\n", length, text, status.st_mode);
  void* mapped = mmap(nullptr, 3, PROT_READ, MAP_SHARED, file, 0);
  std::printf("%.3s\n", static_cast<const char*>(mapped));
  munmap(mapped, 3);

  int ends[2] = {};
  int waiting = 0;
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  send(ends[0], "hi", 2, 0);
  pollfd readable{ends[1], POLLIN, 0};
  ioctl(ends[1], FIONREAD, &waiting);
  std::printf("%d %d\n", poll(&readable, 1, 0), waiting);
  std::printf("%zd\n", recv(ends[1], text, 3, 0));

  const timespec millisecond{0, 1'000'000};
  nanosleep(&millisecond, nullptr);
  std::printf("%ld\n", syscall(SYS_futex, &waiting, FUTEX_WAIT_PRIVATE, waiting, &millisecond, nullptr, 0));
  std::printf("%d\n", syscall(SYS_getpid) == getpid() ? 1 : 0);
}

/// Prints how often errno was not what the call left. Enough calls to fill several chunks, on a new thread too.
void keeps_errno() {
  const auto check = [] {
    int wrong = 0;
    for (int i = 1; i <= 20'000; ++i) {
      errno = i;
      glFlush();
      wrong += errno != i ? 1 : 0;
      glHint(i + 1, 0);
      wrong += errno != i + 1 ? 1 : 0;
      eglSwapBuffers(0, 1);
      eglGetProcAddress("glFlush");
      eglMakeCurrent(1, 1, 1, i);
      wrong += errno != i + 1 ? 1 : 0;
      wrong += close(-1) != -1 || errno != EBADF ? 1 : 0;
    }
    std::printf("%d\n", wrong);
  };
  std::printf("%d\n", errno);
  check();
  std::thread(check).join();
}

void held_lock() {
  std::mutex mutex;
  for (int i = 0; i < 1000; ++i) const std::lock_guard free_lock(mutex);
  std::atomic<bool> about_to_wait = false;
  mutex.lock();
  std::thread waiter([&] {
    about_to_wait = true;
    const std::lock_guard lock(mutex);
  });
  while (!about_to_wait) std::this_thread::yield();
  usleep(200'000);
  mutex.unlock();
  waiter.join();

  pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  std::printf("%d\n", pthread_mutex_lock(&checking));
  std::printf("%d\n", pthread_mutex_lock(&checking));
}

/// A wait of one version is not woken by a signal of the other.
template <auto Init, auto Wait, auto Signal>
void condition() {
  pthread_cond_t changed{};
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  bool ready = false;
  Init(&changed, nullptr);
  pthread_mutex_lock(&mutex);
  std::thread signaller([&] {
    pthread_mutex_lock(&mutex);
    usleep(5000);
    ready = true;
    Signal(&changed);
    pthread_mutex_unlock(&mutex);
  });
  while (!ready) Wait(&changed, &mutex);
  pthread_mutex_unlock(&mutex);
  signaller.join();
  std::puts("woken");
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"one-of-each", one_of_each},
                       {"errno", keeps_errno},
                       {"held-lock", held_lock},
                       {"old-condition", condition<old_cond_init, old_cond_wait, old_cond_signal>},
                       {"new-condition", condition<pthread_cond_init, pthread_cond_wait, pthread_cond_signal>}});
}
