// GPU times against the CPU's clock: of a frame, of two ranges, and of a frame in which the GPU idles.
#include <fmt/format.h>
#include "check/check.h"

namespace frametap::inline check {
namespace {

/// By frame of the workload.
using GpuTimes = std::map<std::size_t, double>;

GpuTimes gpu_times_of(const Evidence& evidence) {
  GpuTimes times;
  const FrameRange range = evidence.study().range;
  for (std::size_t frame = 0; frame < range.size(); ++frame) {
    if (const auto time = evidence.analysis.frame_costs->gpu(evidence.stream(), range.first + frame))
      times[frame] = to_ms(*time);
  }
  return times;
}

/// A driver may drop a few times, as when the GPU changes its clock, but not most of them.
std::optional<Answer> lack_of_times(const Evidence& evidence, std::size_t timed) {
  if (const std::string why = evidence.why_untimed(); !why.empty()) return Answer::skip(why);
  const std::size_t frames = evidence.seen.frame_times.size();
  if (timed > frames * 3 / 4) return std::nullopt;
  return conclude(false, "", fmt::format("a GPU time for {} of {} frames", timed, frames));
}

// Frames with next to no work, which show what a fence costs, alternate with heavy ones.
void fence_each_frame(Stage& stage) {
  for (int pair = 0; pair < 15; ++pair) {
    stage.renderer.work(1);
    stage.lap("round trip", [&] { stage.finish(); });
    stage.end_frame();
    stage.lap("from first call", [&] {
      stage.work(4);
      stage.lap("from submission", [&] { stage.finish(); });
    });
    stage.end_frame();
  }
}

Answer judge_gpu_time(const Evidence& evidence) {
  const GpuTimes times = gpu_times_of(evidence);
  if (const std::optional<Answer> lack = lack_of_times(evidence, times.size())) return *lack;
  const Observed& seen = evidence.seen;
  const double round_trip = median(seen.laps.at("round trip"));
  // The GPU's clock rate may change from frame to frame, so each frame is held against its own wall clock.
  std::vector<double> shares_of_most;
  std::vector<double> shares_of_least;
  std::vector<double> heavy_times;
  for (const auto& [frame, time] : times) {
    if (frame % 2 == 0) continue;
    heavy_times.push_back(time);
    shares_of_most.push_back(time / seen.laps.at("from first call")[frame / 2]);
    shares_of_least.push_back(time / std::max(seen.laps.at("from submission")[frame / 2] - round_trip, 1e-3));
  }
  const double wall = median(seen.laps.at("from first call"));
  const double gpu = median(heavy_times);
  const bool is_too_long = median(shares_of_most) > 1.03;
  if (!is_too_long && round_trip > wall / 3)
    return {Answer::Kind::disturbed, "", "", "a fence takes too long beside the work, as on a busy GPU"};
  const double missing = (wall - round_trip - gpu) * static_cast<double>(heavy_times.size());
  return conclude(!is_too_long && median(shares_of_least) >= 0.85, fmt::format("about {:.2f} ms", wall),
                  fmt::format("{:.2f} ms", gpu), !is_too_long && seen.own_wait + seen.drivers_wait > missing * 0.7);
}

constexpr int heavy_portions = 4;

void draw_light_and_heavy(Stage& stage) {
  if (!stage.renderer.has_ranges()) throw Unable("the driver has no debug groups or labels");
  for (int frame = 0; frame < 16; ++frame) {
    // This takes the cost of waking the GPU and filling its caches.
    stage.work(1);
    for (const auto& [name, portions] : {std::pair("light", 1), std::pair("heavy", heavy_portions)}) {
      stage.renderer.push_range(name);
      stage.work(portions);
      stage.renderer.pop_range();
    }
    stage.finish();
    stage.end_frame();
  }
}

Answer judge_ranges(const Evidence& evidence) {
  if (evidence.why_untimed().empty() && !evidence.trusts_ranges())
    return Answer::skip("frametap flags this driver's range times as rough");
  const Analysis& analysis = evidence.analysis;
  std::map<std::string, std::vector<double>> times;
  for_each_row<GpuWork>(analysis.reader, [&](const GpuWork& work) {
    if (!work.is_batch() && analysis.selection.keeps(work))
      times[analysis.capture.names[work.name].text].push_back(to_ms(work.busy));
  });
  if (const auto lack = lack_of_times(evidence, std::min(times["light"].size(), times["heavy"].size()))) return *lack;
  // Other work can only lengthen a range, so the short ones are the truest.
  const double ratio = quantile(times["heavy"], 0.2) / std::max(quantile(times["light"], 0.2), 1e-6);
  const Observed& seen = evidence.seen;
  const bool is_unsteady = median(seen.frame_times) > 1.4 * quantile(seen.frame_times, 0);
  return conclude(ratio >= 0.75 * heavy_portions && ratio <= 1.25 * heavy_portions,
                  fmt::format("heavy = {} x light", heavy_portions), fmt::format("{:.2f} x", ratio),
                  is_unsteady || seen.drivers_wait > evidence.duration() / 10);
}

constexpr double idle_ms = 16;

// Nothing waits for the first portion, so that the driver is as free to hold its timestamps back as it is in an app.
void idle_between_work(Stage& stage) {
  for (int frame = 0; frame < 10; ++frame) {
    stage.work(1);
    stage.renderer.submit();
    sleep_for(idle_ms);
    stage.lap("second portion", [&] { stage.work(1), stage.finish(); });
    stage.end_frame();
  }
}

Answer judge_idle(const Evidence& evidence) {
  const GpuTimes by_frame = gpu_times_of(evidence);
  if (const std::optional<Answer> lack = lack_of_times(evidence, by_frame.size())) return *lack;
  std::vector<double> times;
  for (const auto& [frame, time] : by_frame) times.push_back(time);
  const double gpu = quantile(times, 0.25);
  const double work = 2 * quantile(evidence.seen.laps.at("second portion"), 0.25);
  if (work > idle_ms) return {Answer::Kind::disturbed, "", "", "the GPU is too slow or too busy to idle"};
  if (gpu < work / 10) return {Answer::Kind::disturbed, "", "", "the work itself has next to no GPU time"};
  const double excess = (gpu - work) * static_cast<double>(times.size());
  return conclude(gpu<work + idle_ms / 4, fmt::format("about {:.2f} ms, not {:.2f}", work, work + idle_ms),
                      fmt::format("{:.2f} ms", gpu), evidence.seen.drivers_wait>
                      excess *
                  0.7);
}

}  // namespace

extern const Check gpu_time_check{"GPU time", "the time to a fence", fence_each_frame, judge_gpu_time};
extern const Check ranges_check{
    "Ranges", "in proportion to their work", draw_light_and_heavy, judge_ranges, Check::Setting::offscreen,
    false,    Check::For::graphics};
extern const Check idle_check{"Idle time", "not counted as GPU time", idle_between_work, judge_idle};

}  // namespace frametap::inline check
