// The verdict on loops whose limit is known.
#include "check/check.h"
#include "reports/frames/verdict_text.h"

namespace frametap::inline check {
namespace {

/// With fewer, the analysis would judge them together with the frames of the next workload.
constexpr int loop_frames = 42;
constexpr double limit_ms = 6;

template <void (*Pass)(double)>
void loop_beside_idle_gpu(Stage& stage) {
  for (int frame = 0; frame < loop_frames; ++frame) {
    stage.renderer.wait();
    stage.renderer.work(1);
    stage.renderer.submit();
    stage.lap("limit", [] { Pass(limit_ms); });
    stage.end_frame();
  }
}

void loop_on_gpu(Stage& stage) {
  for (int frame = 0; frame < loop_frames; ++frame) {
    stage.work(4);
    stage.lap("limit", [&] { stage.finish(); });
    stage.end_frame();
  }
}

template <Bound Wanted>
Answer judge_bound(const Evidence& evidence) {
  const Observed& seen = evidence.seen;
  if (const std::string why = evidence.why_untimed(); Wanted == Bound::gpu && !why.empty()) return Answer::skip(why);
  const Bound bound = bound_of(evidence.study().verdict);
  if (bound != Wanted && quantile(seen.laps.at("limit"), 0.5) < 0.7 * quantile(seen.frame_times, 0.5))
    return {Answer::Kind::disturbed, "", "", "the driver's calls took too much of the loop"};
  if (bound != Wanted && Wanted == Bound::gpu && seen.round_trip > median(seen.frame_times) / 3)
    return {Answer::Kind::disturbed, "", "", "a fence takes too long beside the work, as on a busy GPU"};
  // A wait for a CPU is rightly `cpu`, and a software GPU that waits for one is rightly busy.
  const double waits = seen.drivers_wait + (Wanted == Bound::gpu ? seen.own_wait : 0);
  return conclude(bound == Wanted, "", name_of(bound), waits > evidence.duration() * 0.4);
}

}  // namespace

extern const Check cpu_bound_check{"CPU-bound", "cpu", loop_beside_idle_gpu<spin_for>, judge_bound<Bound::cpu>};
extern const Check gpu_bound_check{"GPU-bound", "gpu", loop_on_gpu, judge_bound<Bound::gpu>};
extern const Check sleeping_check{"Sleeping", "sleep", loop_beside_idle_gpu<sleep_for>, judge_bound<Bound::sleep>};

}  // namespace frametap::inline check
