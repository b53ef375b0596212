// One frame has far more GPU work than the others. It must be found, and the GPU's work must be blamed.
#include <fmt/format.h>
#include "analysis/frames/causes.h"
#include "check/check.h"

namespace frametap::inline check {
namespace {

constexpr std::size_t planted_frame = 25;
constexpr char planted_range[] = "planted";

void stutter_once(Stage& stage) {
  for (std::size_t frame = 1; frame <= 42; ++frame) {
    stage.renderer.push_range(planted_range);
    frame == planted_frame ? stage.work(30) : stage.renderer.work(1);
    stage.renderer.pop_range();
    stage.finish();
    sleep_for(2);
    stage.end_frame();
  }
  stage.seen.tally["has ranges"] = stage.renderer.has_ranges() ? 1 : 0;
}

Answer judge_stutter(const Evidence& evidence) {
  const Observed& seen = evidence.seen;
  const double time = seen.frame_times.at(planted_frame - 1);
  if (time < 4 * quantile(seen.frame_times, 0.75)) return Answer::busy();

  const bool is_timed = evidence.why_untimed().empty();
  const bool names_range = is_timed && evidence.trusts_ranges() && seen.tally.at("has ranges") != 0;
  const auto described = [](const std::string& cause) { return fmt::format("frame {}: {}", planted_frame, cause); };
  const std::string expected = described(names_range ? planted_range : is_timed ? "the GPU" : "a graphics call");

  const StreamStudy& study = evidence.study();
  const FrameRef frame{evidence.stream(), static_cast<std::uint32_t>(study.range.first + planted_frame - 1)};
  const FrameProfile* profile = evidence.analysis.study->profile_of(frame);
  if (profile == nullptr || std::ranges::count(study.sample.slow, frame.index) == 0)
    return conclude(false, expected, described("not slow"));

  const Capture& capture = evidence.analysis.capture;
  const Cause cause = find_cause(capture, *profile, study.normal, false, evidence.trusts_ranges());
  std::string blamed = cause.kind == Cause::Kind::preempted ? "preempted"
                       : cause.name == no_name              ? "application code"
                                                            : capture.names[cause.name].text;
  const bool is_call = cause.kind == Cause::Kind::call && is_driver_call(capture.names[cause.name].category);
  const bool is_gpu = cause.kind == Cause::Kind::gpu_work || (is_call && cause.waited_for_gpu);
  if (is_gpu && !names_range) blamed = "the GPU";
  const bool is_right = names_range ? is_gpu && blamed == planted_range : is_timed ? is_gpu : is_call;
  // The workload's own waits are of all its frames, so they only confirm what frametap says of this one.
  const bool was_preempted = cause.kind == Cause::Kind::preempted && seen.own_wait > time * 0.4;
  return conclude(is_right, expected, described(blamed), was_preempted || seen.drivers_wait > time * 0.4);
}

}  // namespace

extern const Check stutter_check{"Stutter", "its frame and its cause", stutter_once, judge_stutter};

}  // namespace frametap::inline check
