#include "reports/why_empty.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace frametap {
namespace {

std::string trace_value(Category category) { return category == Category::os ? "osrt" : "opengl"; }

bool has_any(const Capture& capture, Category category) {
  return std::any_of(capture.names.begin(), capture.names.end(),
                     [&](const Name& name) { return name.category == category; });
}

std::string filtered_out(const Analysis& analysis) {
  const bool meant_seconds = analysis.filter.end < std::chrono::microseconds(100);
  return fmt::format(
      "none passes the filter ({}). {}", analysis.filter.as_typed,
      meant_seconds ? "A bare time is in nanoseconds; write seconds like 1s/2s." : "Widen it or leave it out.");
}

/// What the capture knows about parts of the app that it lacks, or else `otherwise`.
std::string known_gaps_or(const Capture& capture, const std::string& otherwise) {
  if (!capture.is_whole) return "the file ends before any. Record the app again.";
  std::vector<std::string> gaps;
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind != Diagnostic::Kind::note) gaps.push_back(diagnostic.message);
  }
  return gaps.empty() ? otherwise : join(gaps, "\n");
}

std::string why_no_calls(const Analysis& analysis, Category category, const std::string& otherwise) {
  const Capture& capture = analysis.capture;
  if (capture.is_whole && !was_traced(capture, category)) {
    return fmt::format("they were not traced. Profile again with {} in --trace.", trace_value(category));
  }
  if (!analysis.filter.as_typed.empty() && has_any(capture, category)) return filtered_out(analysis);
  return known_gaps_or(capture, otherwise);
}

std::string below_threshold(const Capture& capture) {
  return fmt::format("none took {} ns or longer. Profile again with a lower --osrt-threshold.",
                     capture.run.os_threshold.count());
}

std::string sentence(const char* what, const Analysis& analysis, const std::string& reason) {
  return fmt::format("no {} in {}: {}", what, analysis.capture.path, reason);
}

constexpr char made_no_calls[] =
    "the app made no GL, GLES, EGL or GLX call while it was recorded. It may draw with another API, or in a process "
    "that it did not start itself, such as an instance that was already running.";

constexpr char made_no_ranges[] = "the app ended none. Mark its passes with glPushDebugGroup and glPopDebugGroup.";

}  // namespace

bool was_traced(const Capture& capture, Category category) { return capture.has_traced(trace_value(category)); }

std::string why_no_opengl_calls(const Analysis& analysis) {
  return sentence("OpenGL calls", analysis, why_no_calls(analysis, Category::opengl, made_no_calls));
}

std::string why_no_os_calls(const Analysis& analysis) {
  return sentence("OS calls", analysis, why_no_calls(analysis, Category::os, below_threshold(analysis.capture)));
}

std::string why_no_waits(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool no_graphics = was_traced(capture, Category::os) && !has_any(capture, Category::opengl);
  return sentence("OS calls inside graphics calls", analysis,
                  no_graphics ? why_no_calls(analysis, Category::opengl, made_no_calls)
                              : why_no_calls(analysis, Category::os, below_threshold(capture)));
}

std::string why_no_frames(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool has_frames = std::any_of(capture.streams.begin(), capture.streams.end(),
                                      [](const FrameStream& s) { return !s.presents.empty(); });
  if (has_frames) return sentence("frames", analysis, filtered_out(analysis));
  const std::string never_swapped =
      "a frame ends with a successful eglSwapBuffers or glXSwapBuffers, and the app made none while it was recorded.";
  const std::string marker = capture.fact(fact::frame_marker);
  const std::string advice =
      marker.empty()
          ? " Name a call from opengl_api_sum, or a debug group, that ends its frames with `profile --frame-marker`."
          : fmt::format(" Nor did it reach the frame marker '{}'.", marker);
  const bool drew = capture.is_whole && has_any(capture, Category::opengl);
  return sentence("frames", analysis, drew ? never_swapped + advice : known_gaps_or(capture, never_swapped));
}

std::string why_no_slow_frames(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).range.size() == 0) return why_no_frames(analysis);
  const FrameSample& sample = analysis.study->of(*id).sample;
  return sentence("slow frames", analysis,
                  sample.typical.empty()
                      ? "a frame time needs two presents."
                      : fmt::format("none stands out from the median of {:.1f} ms. frame_trace lists them all.",
                                    1000 * to_seconds(sample.median)));
}

std::string why_no_ranges(const Analysis& analysis) {
  return sentence("debug groups", analysis, why_no_calls(analysis, Category::opengl_range, made_no_ranges));
}

std::string why_no_gpu_times(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const std::string level = capture.fact(fact::gpu_timing);
  if (level.empty()) return "the capture has no GPU timings.";
  if (level == "none") return "GPU timing was off. Profile again with --gpu ranges.";
  if (const std::string obstacle = capture.fact(fact::gpu_obstacle); !obstacle.empty()) return obstacle + ".";
  if (std::vector<GpuWork> any; analysis.reader.gpu_work()(any)) {
    return "no result came back for this work. Unless a diagnostic says otherwise, it had not been flushed, or not "
           "finished, when the app ended.";
  }
  return known_gaps_or(capture, "the app gave the GPU no work in a context that frametap saw.");
}

std::string why_no_gpu_ranges(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string reason = why_no_gpu_times(analysis);
  if (capture.fact(fact::gpu_timing) == "frame") {
    reason = "only frames were timed. Profile again with --gpu ranges.";
  } else if (has_any(capture, Category::opengl_gpu_range)) {
    reason = filtered_out(analysis);
  } else if (has_any(capture, Category::opengl_range) && !capture.fact(fact::gpu_caveat).empty()) {
    reason = capture.fact(fact::gpu_caveat);
  } else if (!has_any(capture, Category::opengl_range) && has_any(capture, Category::opengl)) {
    reason = made_no_ranges;
  }
  return sentence("GPU times of debug groups", analysis, reason);
}

std::string why_no_gpu_calls(const Analysis& analysis) {
  std::string reason =
      has_any(analysis.capture, Category::opengl_gpu) ? filtered_out(analysis) : why_no_gpu_times(analysis);
  if (analysis.capture.fact(fact::gpu_timing) != "calls")
    reason = "they were not timed one by one. Profile again with --gpu calls.";
  return sentence("GPU times of calls", analysis, reason);
}

std::string why_no_states(const Capture& capture) {
  return capture.fact(fact::thread_states).empty()
             ? "thread states were not recorded."
             : known_gaps_or(capture, "the thread ended before its state was read.");
}

std::string why_no_thread_states(const Analysis& analysis) {
  std::vector<StateSpan> any;
  return sentence("thread states", analysis,
                  analysis.reader.thread_states()(any) ? filtered_out(analysis) : why_no_states(analysis.capture));
}

}  // namespace frametap
