// A typical frame's time along its critical path, in parts that add up to the frame.
#pragma once

#include <map>
#include <vector>

#include "analysis/frames/breakdown.h"
#include "analysis/frames/pacing.h"

namespace frametap::inline analysis {

/// What a thread does in typical frames.
struct ThreadOnPath {
  const FrameProfile* on_path = nullptr;
  /// Of all its time, on the path or not. The presenting thread's is the stream's own breakdown.
  const FrameProfile* whole = nullptr;
  /// The call in which it naps again and again, until just after this other thread has come to rest.
  NameId polls_in = no_name;
  ThreadId polls_for = no_thread;
};

struct Budget {
  enum class Kind : std::uint8_t { code, driver, kernel, cpu_wait, gpu, display, io, sleep, unknown };
  struct Part {
    Kind kind;
    ThreadId thread;  ///< For the GPU and the display, the one that waits for them.
    NameId call;
    Nanoseconds time;
    TimeUse use;
  };

  Nanoseconds frame{};
  std::vector<Part> parts;
  /// The threads of a pool, whose names differ at most in a number, count as one. Each has the first of its pool here.
  std::map<ThreadId, ThreadId> pools;
  bool is_gpu_saturated = false;
  bool is_paced_by_display = false;

  /// Of the kinds from the first to the last.
  [[nodiscard]] Nanoseconds of(Kind first, Kind last) const;
  [[nodiscard]] Nanoseconds of(Kind kind) const { return of(kind, kind); }
  [[nodiscard]] Nanoseconds of(TimeUse use) const;
  [[nodiscard]] Nanoseconds cpu() const { return of(Kind::code, Kind::cpu_wait); }
  /// The largest of those parts, in the pool that has most of them. Null if there is none.
  [[nodiscard]] const Part* largest(Kind first, Kind last) const;
};

const char* name_of(Budget::Kind kind);

inline std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// `typical` is the presenting thread's. `hidden_by_gpu` is as GpuSteps has it, for a frame.
Budget make_budget(const Capture& capture, const std::map<ThreadId, ThreadOnPath>& threads, ThreadId presenter,
                   const Breakdown& typical, const Pacing& pacing, Nanoseconds hidden_by_gpu);

}  // namespace frametap::inline analysis
