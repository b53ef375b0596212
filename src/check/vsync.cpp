// A window that the display paces: its refresh rate, its verdict, and the refreshes that a planted pause misses.
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include "check/check.h"
#include "reports/frames/verdict_text.h"

namespace frametap::inline check {
namespace {

/// More than a swapchain can hide with the frames that it has queued.
constexpr int paused_refreshes = 10;
constexpr int most_queued_frames = 6;
constexpr std::ptrdiff_t frames_to_fill_queue = 8, frames_to_find_pace = 16, loaded_frames = 32;

/// The mean of the middle half, for a `count` that four divides. A driver may return from presents unevenly, and the
/// machine may delay some.
double pace_of(const std::vector<double>& frame_times, std::ptrdiff_t first, std::ptrdiff_t count) {
  std::vector<double> times(frame_times.begin() + first, frame_times.begin() + first + count);
  std::ranges::sort(times);
  return std::accumulate(times.begin() + count / 4, times.end() - count / 4, 0.0) / (static_cast<double>(count) / 2);
}

void present_and_pause(Stage& stage) {
  constexpr double fastest_display_ms = 1.8, slowest_display_ms = 100;
  for (int frame = 0; frame < frames_to_fill_queue + frames_to_find_pace; ++frame) {
    stage.end_frame();
    if (frame == 3 && median(stage.seen.frame_times) > slowest_display_ms)
      throw Unable("the display hardly takes frames, as when the screen is off");
  }
  const double pace = pace_of(stage.seen.frame_times, frames_to_fill_queue, frames_to_find_pace);
  if (pace < fastest_display_ms) throw Unable("the display does not pace frames");
  // If the display sets the pace, a little more work in each frame leaves it as it is.
  for (int frame = 0; frame < loaded_frames; ++frame) {
    frame == loaded_frames / 2 ? sleep_for(paused_refreshes * pace) : spin_for(pace / 4);
    stage.end_frame();
  }
}

Answer judge_vsync(const Evidence& evidence) {
  const std::vector<double>& times = evidence.seen.frame_times;
  const double pace = pace_of(times, frames_to_fill_queue, frames_to_find_pace);
  const double loaded_pace = pace_of(times, frames_to_fill_queue + frames_to_find_pace, loaded_frames);
  if (std::abs(loaded_pace / pace - 1) > 0.05)
    return {Answer::Kind::disturbed, "", "", "the display does not keep frames at a steady pace"};
  const StreamStudy& study = evidence.study();
  if (!study.pacing.period) return Answer::skip("the display gives no refresh rate");
  const double refreshes_a_frame = pace / to_ms(*study.pacing.period);
  if (refreshes_a_frame > 1.5 && std::abs(refreshes_a_frame - std::round(refreshes_a_frame)) < 0.1)
    return {Answer::Kind::disturbed, "", "", "the window cannot keep up with the display"};

  // The workload cannot see the screen. It knows that no more refreshes were missed than its own frames were late by.
  double late = 0;
  for (const double time : times) late += std::max(0.0, time / pace - 1);
  const std::uint64_t fewest = paused_refreshes - 1 - most_queued_frames;
  const auto most = static_cast<std::uint64_t>(std::ceil(late)) + 2;
  const Bound bound = bound_of(study.verdict);
  const bool is_right = std::abs(refreshes_a_frame - 1) <= 0.05 && bound == Bound::vsync && study.missed_vsyncs &&
                        *study.missed_vsyncs >= fewest && *study.missed_vsyncs <= most;
  const Observed& seen = evidence.seen;
  return conclude(is_right, fmt::format("vsync, {:.1f} Hz, {} to {} missed", 1000 / pace, fewest, most),
                  fmt::format("{}, {:.1f} Hz, {} missed", name_of(bound), 1000 / to_ms(*study.pacing.period),
                              study.missed_vsyncs ? std::to_string(*study.missed_vsyncs) : "n/a"),
                  seen.own_wait + seen.drivers_wait > evidence.duration() * 0.4 || late > 2.5 * paused_refreshes);
}

}  // namespace

extern const Check vsync_check{"Vsync", "the display's pace", present_and_pause, judge_vsync, Check::Setting::in_window,
                               false,   Check::For::graphics};

}  // namespace frametap::inline check
