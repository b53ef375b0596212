#include "reports/frames/step_text.h"

#include <fmt/format.h>

#include "analysis/frames/two_rates.h"
#include "base/text.h"

namespace frametap::inline reports {
namespace {

/// Words that follow "A step".
std::string step_ending(const Capture& capture, const FrameStream& stream) {
  const std::string marker = shortened(stream.marker, 60);
  if (stream.marker_every > 1) return fmt::format("has {} x {}", stream.marker_every, marker);
  const bool is_line = stream.is_inferred && std::ranges::count(capture.names, stream.marker, &Name::text) == 0;
  return is_line ? fmt::format("ends as the stack samples leave {}", marker) : "ends with " + marker;
}

std::string explain_two_rates(const Analysis& analysis, const TwoRates& rates) {
  const Capture& capture = analysis.capture;
  const FrameStream& steps = capture.streams[rates.steps];
  const bool is_main = analysis.selection.main_stream() == rates.steps;
  std::string text = fmt::format("The app steps {:.1f} times a second while it presents at {:.1f} FPS. A step {}.",
                                 rates.steps_per_second, rates.presents_per_second, step_ending(capture, steps));
  text += is_main ? " The other figures are those of the steps." : " The other figures are those of the presents";
  if (!is_main)
    text += steps.is_inferred ? fmt::format("; for the steps, use --thread {}, or name them with --frame-marker.",
                                            capture.threads[steps.presents.front().thread].tid)
                              : fmt::format("; for the steps, use --frame-marker {}.", steps.marker);
  return text;
}

}  // namespace

std::string explain_steps(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id) return "";
  if (const std::optional<TwoRates> rates = two_rates(capture, analysis.selection))
    return explain_two_rates(analysis, *rates);
  const FrameStream& stream = capture.streams[*id];
  if (!stream.is_inferred)
    return stream.marker_every > 1 ? fmt::format("A frame {}.", step_ending(capture, stream)) : "";
  return fmt::format(
      "No present ends the steps of the app's loop, so each counts as a frame. A step {}. To choose "
      "another, use --frame-marker or --frame-marker-every.",
      step_ending(capture, stream));
}

}  // namespace frametap::inline reports
