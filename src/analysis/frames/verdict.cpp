#include "analysis/frames/verdict.h"

#include <algorithm>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

Nanoseconds percent(int share, Nanoseconds whole) { return whole * share / 100; }

/// An app may wait for its display anywhere: in a swap, in poll for a frame callback, in read for a page flip. A frame
/// limiter at the display's own rate leaves none of that.
bool display_sets_pace(const Breakdown& typical, const Pacing& pacing) {
  const Nanoseconds gpu = typical.certain_gpu();
  const Nanoseconds elsewhere = typical.events.time + typical.lock.time + typical.io.time + typical.blocked;
  const Nanoseconds waits = typical.graphics_wait.time + elsewhere;
  if (pacing.kind != Pacing::Kind::in_step || waits < percent(5, typical.frame)) return false;
  return waits > typical.timer.time || waits - gpu >= percent(15, typical.frame);
}

}  // namespace

Verdict judge(const Breakdown& typical, const Pacing& pacing, bool has_waits) {
  const Nanoseconds frame = typical.frame;
  if (frame <= 0ns) return Verdict::no_frames;
  const Nanoseconds gpu = typical.certain_gpu();
  // An app that has time left to wait for its next picture keeps up with the camera, whatever else it waits for.
  if (typical.producer.time >= percent(2, frame) && gpu < percent(85, frame)) return Verdict::producer;
  // Before the GPU, since timestamps cannot always tell one that waits for a buffer to come off the screen from one
  // that works.
  if (display_sets_pace(typical, pacing)) return Verdict::vsync;

  const Nanoseconds graphics_wait = typical.graphics_wait.time;
  if (gpu >= percent(graphics_wait >= percent(10, frame) ? 85 : 97, frame)) return Verdict::gpu_saturated;
  if (!typical.has_states && !has_waits) return Verdict::nothing_to_go_by;

  const Nanoseconds for_gpu = typical.wait_for_gpu();
  const Nanoseconds unexplained = typical.unexplained_wait();
  const Nanoseconds cpu = typical.cpu();
  const Nanoseconds sleep = typical.timer.time + typical.lock.time + typical.events.time + typical.blocked;
  const Nanoseconds most = std::max({for_gpu, cpu, sleep, typical.io.time});

  if (typical.thread_for_producer && typical.lock.time >= percent(30, frame)) return Verdict::producer;
  // A frame limiter, or a thread that hands out frames at its own pace, decides even where it is not the longest part.
  const Nanoseconds held_back = typical.timer.time + (typical.has_pacing_thread ? typical.lock.time : 0ns);
  if (held_back >= percent(unexplained > most ? 20 : 30, frame)) return Verdict::sleep;

  // A frame that is late for one refresh waits for the next. That wait is the result, not the cause.
  const bool is_rounding =
      pacing.kind == Pacing::Kind::slower && unexplained <= pacing.period.value_or(0ns) && most >= unexplained / 3;
  if (unexplained > most && !is_rounding) {
    const bool may_be_gpu = !typical.gpu || typical.gpu->busy - gpu > unexplained / 2;
    return !may_be_gpu && typical.on_socket > unexplained / 2 && pacing.kind == Pacing::Kind::unpaced
               ? Verdict::window_system
               : Verdict::wait_not_explained;
  }

  if (most == sleep) {
    const bool other_is_at_work = typical.lock.time > sleep / 2 && !typical.has_pacing_thread &&
                                  typical.busiest_other_busy >= percent(70, typical.lock.time);
    return other_is_at_work ? Verdict::other_thread : Verdict::sleep;
  }
  if (most == typical.io.time) return Verdict::io;
  if (most == for_gpu) return Verdict::gpu_in_turn;
  // With no GPU time, a driver that spins cannot be told from one that works.
  return typical.gpu || typical.work >= cpu / 2 ? Verdict::own_thread : Verdict::wait_not_explained;
}

Bound bound_of(Verdict verdict) {
  using enum Verdict;
  if (verdict == own_thread || verdict == other_thread) return Bound::cpu;
  if (verdict == gpu_saturated || verdict == gpu_in_turn) return Bound::gpu;
  if (verdict == io || verdict == producer || verdict == window_system) return Bound::io;
  if (verdict == vsync) return Bound::vsync;
  return verdict == sleep ? Bound::sleep : Bound::unknown;
}

}  // namespace frametap::inline analysis
