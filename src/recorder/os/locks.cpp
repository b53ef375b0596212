// The waits that need more than the generated wrapper: mutexes, and futexes and cameras reached through syscall().
#include <pthread.h>
#include <sys/syscall.h>

#include "recorder/libraries/v4l2.h"
#include "recorder/loader/tail_jump.h"
#include "recorder/os/device_waits.h"
#include "recorder/os/os_call.h"
#include "recorder/os/sandbox.h"
#include "recorder/os/wakes.h"
#include "recorder/stacks/timers.h"

namespace frametap::recorder {
namespace {

constinit NextSymbol next_mutex_lock{"pthread_mutex_lock"};
constinit NextSymbol next_syscall{"syscall"};

/// False if another tool, such as ThreadSanitizer, watches the locks: it must see the call that the app made.
bool c_library_takes_the_locks() { return next_mutex_lock.address() == recording.c_library.mutex_lock; }

/// This is how libv4l2 makes its requests.
Word camera_request(Word number, Word file, Word request, Word argument) {
  V4l2Request to_camera(request);
  const Word result = os_call<OsUse::descriptor, 1>(wire::ioctl_id, next_syscall, number, file, request, argument);
  to_camera.end(file, argument, result);
  note_if_camera_frame(static_cast<std::uint32_t>(request), argument, static_cast<int>(result));
  return result;
}

Word futex(Word number, Word a, Word b, Word c, Word d, Word e, Word f) {
  return os_call<OsUse::futex>(wire::futex_id, next_syscall, number, a, b, c, d, e, f);
}

}  // namespace

// Trying a robust or priority mutex has effects of its own.
// Taking a free mutex costs less than reading the clock, and apps do it millions of times. Only a wait is timed.
FRAMETAP_EXPORT int frametap_mutex_lock(pthread_mutex_t* mutex) asm("pthread_mutex_lock");
int frametap_mutex_lock(pthread_mutex_t* mutex) {
  if (tracing_os_calls() && recording.settings.os_threshold != 0 && c_library_takes_the_locks() &&
      is_ordinary(*mutex) && recording.c_library.mutex_trylock(mutex) == 0) {
    return 0;
  }
  return static_cast<int>(os_call<OsUse::mutex>(wire::pthread_mutex_lock_id, next_mutex_lock, mutex));
}

FRAMETAP_TAIL_JUMP(syscall) {
  check_syscall_for_sandbox(arguments);
  check_syscall_for_signals(arguments);
  if (arguments[0] == SYS_ioctl && is_v4l2_request(arguments[2])) return {reinterpret_cast<void*>(camera_request)};
  return {arguments[0] == SYS_futex ? reinterpret_cast<void*>(futex) : next_syscall.address()};
}

}  // namespace frametap::recorder
