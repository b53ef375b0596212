// How much longer a frame takes under the recorder.
#include <fmt/format.h>
#include "check/check.h"

namespace frametap::inline check {
namespace {

constexpr double most_slowdown = 0.10;

// The CPU and the GPU work side by side for about as long as each other, so a cost to either shows. A query that made
// one wait for the other would nearly double the frame.
void overlap_cpu_and_gpu(Stage& stage) {
  for (int frame = 0; frame < 6; ++frame) {
    stage.renderer.push_range("scene");
    for (int call = 0; call < 200; ++call) stage.renderer.set_state();
    stage.work(2);
    stage.renderer.pop_range();
    stage.renderer.submit();
    stage.end_frame();
    spin_for(2.5 * Stage::portion_ms);
    stage.renderer.wait();
  }
}

/// The first frame has only a submission. One that follows a late frame may be short for it, so the least is left out.
double steady_frame_time(const Observed& run) {
  return quantile({run.frame_times.begin() + 1, run.frame_times.end()}, 0.25);
}

Answer judge_slowdown(const Evidence& evidence) {
  std::vector<double> profiled;
  std::vector<double> bare;
  std::vector<double> slowdowns;
  for (std::size_t run = 0; run < evidence.runs.size(); ++run) {
    profiled.push_back(steady_frame_time(evidence.runs[run]));
    bare.push_back(steady_frame_time(evidence.bare_runs[run]));
    slowdowns.push_back(profiled.back() / bare.back() - 1);
  }
  // Either answer needs most runs to agree, and the quickest runs, which were the least disturbed, to say the same.
  const double of_quickest = quantile(profiled, 0) / quantile(bare, 0) - 1;
  const bool is_small = quantile(slowdowns, 0.7) <= most_slowdown && std::abs(of_quickest) <= most_slowdown;
  const bool is_large = quantile(slowdowns, 0.15) > most_slowdown && of_quickest > most_slowdown;
  double drivers_wait = 0;
  for (const Observed& run : evidence.runs) drivers_wait += run.drivers_wait;
  const double lost =
      (median(profiled) - median(bare)) * static_cast<double>(evidence.runs.size() * evidence.seen.frame_times.size());
  return conclude(is_small, "", fmt::format("{:.2f} ms {:+.1f}%", median(bare), 100 * median(slowdowns)),
                  !is_large || drivers_wait > lost);
}

}  // namespace

extern const Check slowdown_check{"Slowdown", "at most 10%", overlap_cpu_and_gpu, judge_slowdown,
                                  Check::Setting::beside_bare};

}  // namespace frametap::inline check
