// This process's part in the recording: whether it is on, its settings and its memory.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/child_args.h"
#include "wire/shared_memory.h"

namespace frametap::recorder {

/// What a child must not inherit. The kernel zeroes it in the child of any kind of fork.
struct ProcessIdentity {
  std::atomic<std::uint32_t> serial;
  std::int32_t pid;
  bool has_foreign_ids;
  std::atomic<std::uint64_t> markers_reached;
  wire::Chunk* current_chunk[wire::max_threads];        ///< Of lane 0, by slot.
  std::atomic<void*> open_ranges[wire::max_threads];    ///< By slot.
  std::atomic<std::int32_t> timers[wire::max_threads];  ///< The ids, plus 1, of the timers that sample its threads.
};

enum class Phase : std::uint32_t { not_joined, joining, on, off, sandboxed };

/// The C library's own functions. A sanitizer must not see the recorder's mutex, and a tool that fakes the time must
/// neither fool the recorder nor call back into it.
struct CLibrary {
  wire::LivenessMutex::Init* mutex_init;
  wire::LivenessMutex::TryLock* mutex_trylock;
  const void* mutex_lock;
  wire::GetTime* get_time;
};

struct Recording {
  std::atomic<Phase> phase;
  wire::Settings settings;
  CLibrary c_library;
  wire::Counters* header;
  ProcessIdentity* process;
  wire::ChildArgs child_args;
};

[[gnu::visibility("hidden")]] extern constinit Recording recording;

/// Maps the shared memory, once. Wrappers call it too, since other libraries' constructors run before ours.
bool join_recording();

inline bool recording_is_on() {
  const Phase phase = recording.phase.load(std::memory_order_acquire);
  return phase == Phase::on || (phase == Phase::not_joined && join_recording());
}

/// Turns the recording off for good if the collector has stopped or died.
bool collector_is_listening();

inline wire::Ticks now() { return wire::read_clock(recording.settings.clock, recording.c_library.get_time); }

inline wire::Ticks ticks_in(double nanoseconds) {
  return static_cast<wire::Ticks>(nanoseconds * recording.settings.ticks_per_ns);
}

/// A clock of the kernel's, in nanoseconds.
inline std::int64_t read_system_clock(clockid_t clock) {
  timespec time{};
  recording.c_library.get_time(clock, &time);
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace frametap::recorder
