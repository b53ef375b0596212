#include "reports/frames/caveats.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/diagnostics.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

/// What the selected frames of some streams have and lack.
struct Census {
  std::uint64_t frames = 0;
  std::uint64_t with_gpu = 0;
  std::uint64_t estimates = 0;
  bool lacks_frame_time = false;
  bool lacks_cpu = false;
  bool lacks_gpu = false;
  bool lacks_present_wait = false;
  bool is_not_displayed = false;
  bool is_inferred = false;
  bool lacks_display_time = false;

  void add(const Analysis& analysis, StreamId id, FrameDetail detail) {
    const FrameStream& stream = analysis.capture.streams[id];
    const FrameRange range = analysis.selection.frames_of(stream);
    if (range.size() == 0) return;
    const FrameCosts& costs = *analysis.frame_costs;
    std::uint64_t cpu = 0;
    std::uint64_t gpu = 0;
    std::uint64_t shown = 0;
    for (std::size_t index = range.first; index < range.last; ++index) {
      cpu += costs.cpu(id, index) ? 1 : 0;
      gpu += costs.gpu(id, index) ? 1 : 0;
      shown += displayed_at(stream, index) ? 1 : 0;
      estimates += costs.gpu_is_estimate(id, index) ? 1 : 0;
    }
    frames += range.size();
    with_gpu += gpu;
    const std::size_t with_time = range.size() - (range.first < first_timed(stream) ? 1 : 0);
    const auto lacks = [detail](std::uint64_t count, std::uint64_t of) {
      return of > 0 && (detail == FrameDetail::frames ? count < of : count == 0);
    };
    lacks_frame_time = lacks_frame_time || lacks(with_time, range.size());
    lacks_cpu = lacks_cpu || lacks(cpu, with_time);
    lacks_gpu = lacks_gpu || lacks(gpu, range.size());
    lacks_present_wait = lacks_present_wait || !present_wait(stream, range.first);
    is_not_displayed = is_not_displayed || stream.display.kind != Display::Kind::window;
    is_inferred = is_inferred || has_inferred_times(stream);
    lacks_display_time = lacks_display_time || (!stream.shown.empty() && lacks(shown, range.size()));
  }
};

Census take_census(const Analysis& analysis, FrameDetail detail) {
  Census census;
  for (const StreamId id : analysis.capture.streams.ids()) census.add(analysis, id, detail);
  return census;
}

std::vector<Diagnostic> gpu_time_caveats(const Capture& capture, const Census& census) {
  Api api = main_api(capture);
  std::string text = census.with_gpu > 0 ? capture.run.timing_of(api).caveat : "";
  if (census.estimates > 0 && census.estimates >= census.with_gpu / 20) {
    const bool has_remedy = text.empty() && capture.run.timing_of(api).level != GpuTiming::Level::calls;
    text = fmt::format(
        "GPU time is an upper bound in {} of {}: the GPU began before the app had flushed, and may have idled in "
        "between. The verdict counts only the certain part. {}",
        group_digits(std::to_string(census.estimates)), counted(census.with_gpu, "frame"),
        has_remedy ? "--gpu calls leaves most idle time out." : text);
  }
  if (text.empty()) return {};
  return {{diagnostics::gpu_time_estimated, 1, std::string(trim(text))}};
}

double hertz(Nanoseconds period) { return 1 / to_seconds(period); }

std::vector<Diagnostic> named_display_caveats(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const Pacing& pacing = analysis.study->of(id).pacing;
  std::vector<Diagnostic> caveats;
  if (pacing.is_corrected && pacing.period && stream.display.refresh) {
    caveats.emplace_back(
        diagnostics::refresh_rate_corrected, 1,
        fmt::format("The display of {} states {:.1f} Hz, but keeps {:.1f} Hz while frames are waiting for it.",
                    stream.name, hertz(*stream.display.refresh), hertz(*pacing.period)));
  }
  if (pacing.kind == Pacing::Kind::unpaced) {
    const char* reason = pacing.interval == 0            ? "its swap interval is 0"
                         : stream.display.has_no_refresh ? "its display is a virtual one, with no refresh rate"
                                                         : "its frames come faster than the display could show them";
    caveats.emplace_back(diagnostics::unpaced_display, 1, fmt::format("{} is unpaced: {}.", stream.name, reason));
  }
  return caveats;
}

std::vector<Diagnostic> throttling_caveats(const Analysis& analysis) {
  std::vector<std::string> sentences;
  for (const Sensors::Side side : {Sensors::Side::gpu, Sensors::Side::cpu}) {
    if (const std::optional<Throttling> found = analysis.sensors().throttling_in(side, analysis.measured_time()))
      sentences.push_back(
          fmt::format("For {:.0f}% of the time, {}.", std::ceil(100 * found->share), found->describe()));
  }
  if (sentences.empty()) return {};
  return {{diagnostics::throttled, 1, join(sentences, " ")}};
}

std::vector<std::string> texts_of(const std::vector<Diagnostic>& caveats) {
  std::vector<std::string> texts;
  texts.reserve(caveats.size());
  for (const Diagnostic& caveat : caveats) texts.push_back(caveat.message);
  return texts;
}

}  // namespace

std::vector<std::string> frame_notes(const Analysis& analysis, FrameDetail detail) {
  if (!analysis.capture.has_events) return {"Where a figure is n/a, " + why_not_in_file(analysis.capture)};
  const Census census = take_census(analysis, detail);
  const bool by_frame = detail == FrameDetail::frames;
  const std::string display = by_frame ? "Displayed At" : "Display latency";
  std::vector<std::string> notes;
  if (census.lacks_frame_time) {
    notes.emplace_back(
        by_frame
            ? "Start, Frame Time and CPU Time are n/a for a stream's first recorded frame: N presents give N - 1 frame "
              "times."
            : "Frame time and CPU time are n/a for a stream with one present: they run from one present to the next.");
  }
  if (census.lacks_cpu) notes.push_back("CPU time is n/a: " + why_no_states(analysis.capture));
  if (census.lacks_gpu) notes.push_back("GPU time is n/a: " + why_no_gpu_times(analysis, main_api(analysis.capture)));
  if (census.lacks_present_wait) notes.emplace_back("Present wait is n/a for frames that end with a range.");
  if (census.is_not_displayed) notes.push_back(display + " is n/a for frames that are not known to go to a window.");
  if (census.is_inferred && !by_frame)
    notes.push_back(display + " is n/a: the display did not say when it showed the frames.");
  if (census.lacks_display_time) {
    notes.push_back(
        display +
        " is n/a for a frame that a newer one replaced before it was shown, or of which the display had not yet told.");
  }
  return notes;
}

std::vector<std::string> frame_caveats(const Analysis& analysis, FrameDetail detail) {
  const Census census = take_census(analysis, detail);
  std::vector<std::string> caveats = texts_of(gpu_time_caveats(analysis.capture, census));
  if (census.is_inferred && detail == FrameDetail::frames) {
    caveats.emplace_back(
        "Displayed At is inferred where the display did not say: it is then the time when the present returned.");
  }
  return caveats;
}

std::vector<std::string> gpu_caveats(const Analysis& analysis, Api api) {
  Nanoseconds busy{};
  Nanoseconds certain{};
  std::uint64_t missing = 0;
  std::uint64_t devices = 0;
  for (const QueueId id : analysis.gpu_totals.ids()) {
    if ((id == opengl_queue) != (api == Api::opengl)) continue;
    const GpuTotals& its = analysis.gpu_totals[id];
    busy += its.busy;
    certain += its.certain;
    missing += its.not_measured;
    devices += its.busy > Nanoseconds{} ? 1 : 0;
  }
  std::vector<std::string> caveats;
  if (busy == Nanoseconds{} && missing == 0) return caveats;
  if (const std::string of_device = analysis.capture.run.timing_of(api).caveat; !of_device.empty()) {
    caveats.push_back(of_device);
  } else if (is_wide_doubt(busy - certain, busy)) {
    caveats.emplace_back(
        "These times are upper bounds: the GPU began before the app had flushed, and may have idled in between.");
  }
  if (devices > 1)
    caveats.push_back(
        fmt::format("These rows hold the work of {} devices. --device chooses one; summary lists them.", devices));
  if (missing > 0) {
    caveats.push_back(fmt::format(
        "The work of {} is left out. It was still in flight at the end, or the summary says why it was not measured.",
        counted(missing, "submission")));
  }
  return caveats;
}

std::vector<std::string> display_caveats(const Analysis& analysis, StreamId stream) {
  return texts_of(named_display_caveats(analysis, stream));
}

std::string gpu_time_caveat(const Analysis& analysis) {
  Census census;
  if (const std::optional<StreamId> id = analysis.selection.main_stream())
    census.add(analysis, *id, FrameDetail::streams);
  return join(texts_of(gpu_time_caveats(analysis.capture, census)), " ");
}

std::vector<Diagnostic> summary_caveats(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  std::vector<Diagnostic> caveats = throttling_caveats(analysis);
  if (std::ranges::count(analysis.capture.names, "clEnqueueCommandBufferKHR", &Name::text) > 0)
    caveats.emplace_back(
        DiagnosticType{"opencl_command_buffers", "OpenCL command buffers", Diagnostic::Kind::gap}, 1,
        "The app uses clEnqueueCommandBufferKHR. The device's work for that is not measured, and is in no table.");
  if (!id) return caveats;
  Census census;
  census.add(analysis, *id, FrameDetail::streams);
  for (Diagnostic& caveat : gpu_time_caveats(analysis.capture, census)) caveats.push_back(std::move(caveat));
  for (Diagnostic& caveat : named_display_caveats(analysis, *id)) caveats.push_back(std::move(caveat));
  const FrameStream& stream = analysis.capture.streams[*id];
  if (census.is_inferred && analysis.study->of(*id).pacing.kind != Pacing::Kind::unpaced) {
    caveats.emplace_back(
        diagnostics::no_display_times, 1,
        fmt::format("The display did not say when it showed the frames{}, so they are inferred from the presents.",
                    stream.display.refresh ? "" : ", nor what its refresh rate is"));
  }
  return caveats;
}

}  // namespace frametap::inline reports
