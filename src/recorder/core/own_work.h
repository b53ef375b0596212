// The recorder's own work beyond timing a call: GPU queries, display timing, thread marks.
#pragma once

#include <cerrno>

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
    if (outer_ != nullptr || *stream.current_chunk == nullptr) return;
    std::atomic<wire::Ticks>& total = stream.slot->own_time;
    total.store(total.load(std::memory_order_relaxed) + (now() - start_), std::memory_order_relaxed);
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

 private:
  static inline constinit thread_local const void* innermost = nullptr;

  const void* outer_;
  int errno_;
  wire::Ticks start_;
};

}  // namespace frametap::recorder
