#include "analysis/frames/verdict.h"

#include <algorithm>

namespace frametap::inline analysis {

Verdict judge(const Budget& budget, ThreadId presenter, bool has_evidence) {
  using enum Budget::Kind;
  if (budget.of(code, unknown) <= budget.of(display)) return Verdict::no_frames;
  // What comes at its own rate decides even where it is not the largest part: the wait for it is only what is left
  // over.
  if (budget.of(TimeUse::camera) > budget.frame / 50 && !budget.is_gpu_saturated) return Verdict::producer;
  if (budget.is_paced_by_display) return Verdict::vsync;
  if (budget.is_gpu_saturated) return Verdict::gpu_saturated;
  if (!has_evidence) return Verdict::nothing_to_go_by;
  const Nanoseconds most =
      std::max({budget.cpu(), budget.of(gpu), budget.of(io), budget.of(sleep), budget.of(unknown)});
  const bool is_mostly_waiting = budget.of(unknown) == most || budget.of(display) > most;
  if (budget.of(sleep) > budget.frame * (is_mostly_waiting ? 2 : 3) / 10) return Verdict::sleep;

  if (most == budget.cpu())
    return budget.largest(code, cpu_wait)->thread == presenter ? Verdict::own_thread : Verdict::other_thread;
  if (most == budget.of(gpu)) return Verdict::gpu_in_turn;
  if (most == budget.of(io)) return budget.of(TimeUse::window_socket) > most / 2 ? Verdict::window_system : Verdict::io;
  return most == budget.of(sleep) ? Verdict::sleep : Verdict::wait_not_explained;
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
