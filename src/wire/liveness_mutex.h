// Tells one process whether a thread of another still exists, with no descriptor and no help from that thread.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace frametap::wire {

/// A robust mutex in shared memory. The kernel marks it when its holder exits, is killed or calls exec.
/// It is never unlocked, so its holder must keep the memory mapped.
struct LivenessMutex {
  pthread_mutex_t mutex;
  std::int32_t pid;
  std::int32_t tid;
  std::uint32_t robust;  ///< 0 where there are no robust mutexes: under qemu-user, or after a raw clone.

  using Init = int(pthread_mutex_t*, const pthread_mutexattr_t*);
  using TryLock = int(pthread_mutex_t*);

  void hold(std::int32_t own_pid, std::int32_t own_tid, Init* init = pthread_mutex_init,
            TryLock* try_lock = pthread_mutex_trylock) {
    pid = own_pid;
    tid = own_tid;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    const bool held = init(&mutex, &attributes) == 0 && try_lock(&mutex) == 0;
    robust = held && (word() & FUTEX_TID_MASK) == own_tid ? 1 : 0;
  }

  /// Only reads the mutex, so that damaged memory cannot hang or abort the caller.
  [[nodiscard]] bool holder_is_alive() const {
    if (robust != 0) return (word() & FUTEX_TID_MASK) != 0;
    const int saved = errno;
    const bool alive = syscall(SYS_tgkill, pid, tid, 0) == 0 || errno == EPERM;
    errno = saved;
    return alive;
  }

 private:
  [[nodiscard]] int word() const { return __atomic_load_n(&mutex.__data.__lock, __ATOMIC_ACQUIRE); }
};

}  // namespace frametap::wire
