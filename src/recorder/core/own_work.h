// The recorder's own work beyond timing a call: GPU queries, display timing, thread marks.
#pragma once

#include <cerrno>
#include <utility>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {

/// For its scope, the time is booked as overhead, and what the driver asks of the OS is not taken for the app's.
/// errno is as before afterwards.
class OwnWork {
 public:
  OwnWork() : outer_(innermost), errno_(errno), start_(now()) { innermost = this; }
  ~OwnWork() {
    innermost = outer_;
    errno = errno_;
    if (outer_ != nullptr) return;
    const wire::Ticks spent = now() - start_ - std::exchange(left_out, 0);
    if (*stream.current_chunk == nullptr) return;
    std::atomic<wire::Ticks>& total = stream.slot->own_time;
    total.store(total.load(std::memory_order_relaxed) + spent, std::memory_order_relaxed);
  }
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;

  /// Whether the code with this frame was called from such work, or interrupted it.
  static bool is_around(Frame frame) {
    // A signal handler may have left the work with longjmp. Its frame is then no longer above.
    if (innermost != nullptr && frame > innermost) innermost = nullptr;
    return innermost != nullptr;
  }

  /// All that this thread does from now on is such work.
  static void claim_thread() { innermost = reinterpret_cast<const void*>(UINTPTR_MAX); }

  /// So much of the work in progress was the app's own wait, and is no overhead.
  static void leave_out(wire::Ticks duration) { left_out += duration; }

  /// While this is not 0, the work may have been taking a wait in the app's place since that time.
  static inline constinit thread_local wire::Ticks stands_in_since = 0;

 private:
  static inline constinit thread_local wire::Ticks left_out = 0;
  static inline constinit thread_local const void* innermost = nullptr;

  const void* outer_;
  int errno_;
  wire::Ticks start_;
};

}  // namespace frametap::recorder
