#include "reports/why_empty.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::inline reports {
namespace {

std::string filtered_out(const Analysis& analysis) {
  const bool meant_seconds = analysis.filter.end < std::chrono::microseconds(100);
  return fmt::format(
      "none passes the filter ({}). {}", analysis.filter.as_typed,
      meant_seconds ? "A bare time is in nanoseconds; write seconds like 1s/2s." : "Widen it or leave it out.");
}

/// Why the capture has nothing of a category or a topic, if its importer has stated that.
std::optional<std::string> stated_reason(const Capture& capture, std::string_view about) {
  const auto found = capture.run.provenance.why_missing.find(about);
  return found != capture.run.provenance.why_missing.end() ? std::optional(found->second) : std::nullopt;
}

/// What the capture knows about parts of the app that it lacks, or else `otherwise`.
std::string known_gaps_or(const Capture& capture, const std::string& otherwise) {
  if (!capture.has_events) return why_not_in_file(capture);
  if (!capture.is_whole) return "the file ends before any. Record the app again.";
  std::vector<std::string> gaps;
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind != Diagnostic::Kind::note) gaps.push_back(diagnostic.message);
  }
  if (!gaps.empty()) return join(gaps, "\n");
  if (const auto reason = stated_reason(capture, topic::anything)) return *reason;
  return capture.is_imported() ? fmt::format("the app gave {} none.", capture.run.provenance.tool) : otherwise;
}

std::string why_no_calls(const Analysis& analysis, Category category, const std::string& otherwise) {
  const Capture& capture = analysis.capture;
  if (const auto reason = stated_reason(capture, name_of(category));
      reason && !has_any(capture, category) && !(is_nvtx(category) && was_traced(capture, Api::nvtx)))
    return *reason;
  if (const std::string tool = capture.run.provenance.tool; !tool.empty() && !was_traced(capture, category.api))
    return fmt::format("{} does not record them. Start the app with `frametap profile` to get both.", tool);
  if (capture.is_whole && !was_traced(capture, category.api)) {
    return fmt::format("they were not traced. Profile again with {} in --trace.", info(category.api).trace_value);
  }
  if (!analysis.filter.as_typed.empty() && has_any(capture, category)) return filtered_out(analysis);
  return known_gaps_or(capture, otherwise);
}

std::string why_none_from_tracy(const Analysis& analysis, bool may_have_some) {
  if (!analysis.capture.has_events) return why_not_in_file(analysis.capture);
  if (may_have_some && !analysis.filter.as_typed.empty()) return filtered_out(analysis);
  if (const auto reason = stated_reason(analysis.capture, topic::anything)) return *reason;
  if (!analysis.capture.has_traced("tracy")) return "they come from Tracy. Profile again with tracy in --trace.";
  return known_gaps_or(analysis.capture, "they come from Tracy, and the app gave it none while it was recorded.");
}

std::string below_threshold(const Capture& capture) {
  if (capture.is_imported()) return "the file has none.";
  return fmt::format("none took {} ns or longer. Profile again with a lower --osrt-threshold.",
                     capture.run.os_threshold.count());
}

std::string sentence(std::string_view what, const Analysis& analysis, const std::string& reason) {
  return fmt::format("no {} in {}: {}", what, analysis.capture.path, reason);
}

struct Words {
  const char* calls;
  const char* presents;
  const char* range;
  const char* range_functions;
  const char* place_of_work;
};

const Words& words_for(Api api) {
  static constexpr Words opengl{"GL, GLES, EGL or GLX", "eglSwapBuffers or glXSwapBuffers", "debug group",
                                "glPushDebugGroup and glPopDebugGroup", "in a context"};
  static constexpr Words vulkan{"Vulkan", "vkQueuePresentKHR", "label",
                                "vkCmdBeginDebugUtilsLabelEXT and vkCmdEndDebugUtilsLabelEXT", "on a Vulkan queue"};
  return api == Api::vulkan ? vulkan : opengl;
}

std::string made_no_calls(const Capture& capture, Api api) {
  const VulkanUse use = capture.run.vulkan;
  Api other = api == Api::vulkan ? Api::opengl : Api::vulkan;
  if (api == Api::vulkan && use == VulkanUse::under_opengl)
    return "they are those of an OpenGL driver, and are part of the app's OpenGL calls. With --trace vulkan,osrt they "
           "are recorded in their place.";
  if (other == Api::vulkan ? uses_vulkan(capture) : has_any(capture, calls_of(other)) && !uses_vulkan(capture))
    return fmt::format("the app uses {}. See {}_api_sum.", info(other).name, info(other).trace_value);
  if (api == Api::vulkan && (use == VulkanUse::loader || use == VulkanUse::driver))
    return "the app looked for Vulkan, but made no instance that frametap saw. The summary says what may be missing.";
  return fmt::format(
      "the app made no {} call while it was recorded. It may draw with another API, or in a process that it did not "
      "start itself, such as an instance that was already running.",
      words_for(api).calls);
}

std::string made_no_ranges(Api api) {
  return fmt::format("the app ended none. Mark its passes with {}.", words_for(api).range_functions);
}

}  // namespace

template <Api Of>
std::string why_no_api_calls(const Analysis& analysis) {
  return sentence(spelling_of(calls_of(Of)).plural, analysis,
                  why_no_calls(analysis, calls_of(Of), made_no_calls(analysis.capture, Of)));
}

std::string why_no_os_calls(const Analysis& analysis) {
  return sentence("OS calls", analysis, why_no_calls(analysis, category::os, below_threshold(analysis.capture)));
}

std::string why_no_waits(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Api api = main_api(capture);
  const bool no_graphics = was_traced(capture, Api::os) && !has_any(capture, calls_of(api));
  return sentence("OS calls inside graphics calls", analysis,
                  no_graphics ? why_no_calls(analysis, calls_of(api), made_no_calls(capture, api))
                              : why_no_calls(analysis, category::os, below_threshold(capture)));
}

std::string why_no_frames(const Analysis& analysis) { return why_no_frames_with(analysis, "`profile --frame-marker`"); }

std::string why_no_frames_with(const Analysis& analysis, std::string_view marker_setting) {
  const Capture& capture = analysis.capture;
  const bool has_frames = std::any_of(capture.streams.begin(), capture.streams.end(),
                                      [](const FrameStream& s) { return !s.presents.empty(); });
  if (has_frames) return sentence("frames", analysis, filtered_out(analysis));
  if (!capture.reported.frame_metrics.empty())
    return sentence("single frames", analysis, "it has only their summary. See frame_sum.");
  if (const auto reason = stated_reason(capture, topic::frames)) return sentence("frames", analysis, *reason);
  if (capture.run.exit.is_after_measurement)
    return sentence("frames", analysis,
                    fmt::format("the app printed '{}', which stops the recording, before it had made one.",
                                capture.run.stop_on_output));
  Api api = main_api(capture);
  const Words& words = words_for(api);
  const std::string never_swapped =
      fmt::format("a frame ends with a successful {}, and the app made none while it was recorded.", words.presents);
  const std::string marker = capture.run.frame_marker;
  const std::string advice = marker.empty() ? fmt::format(
                                                  " Nor do its calls repeat as those of a loop do. Name a call from "
                                                  "{}_api_sum, or a {}, that ends its frames with {}.",
                                                  info(api).trace_value, words.range, marker_setting)
                                            : fmt::format(" Nor did it reach the frame marker '{}'.", marker);
  const bool never_began = std::ranges::any_of(
      std::array{diagnostics::output_not_seen, diagnostics::capture_range_not_seen, diagnostics::window_not_reached},
      [&](const DiagnosticType& type) { return capture.diagnostic(type) != nullptr; });
  const bool drew = capture.is_whole && !never_began && has_any(capture, calls_of(api));
  if (drew) return sentence("frames", analysis, never_swapped + advice);
  const bool missed_marker = capture.diagnostic(diagnostics::frame_marker_not_seen) != nullptr;
  return sentence("frames", analysis, known_gaps_or(capture, never_swapped) + (missed_marker ? advice : ""));
}

std::string why_no_slow_frames(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).range.size() == 0) return why_no_frames(analysis);
  const FrameSample& sample = analysis.study->of(*id).sample;
  return sentence("slow frames", analysis,
                  sample.typical.empty() ? "a frame time needs two presents."
                  : !sample.loading.empty()
                      ? "only those of the start-up stand out, and frame_slow lists them."
                      : fmt::format("none stands out from the median of {:.1f} ms. frame_trace lists them all.",
                                    1000 * to_seconds(sample.median)));
}

template <Api Of>
std::string why_no_ranges(const Analysis& analysis) {
  return sentence(fmt::format("{}s", words_for(Of).range), analysis,
                  why_no_calls(analysis, ranges_of(Of), made_no_ranges(Of)));
}

std::string why_no_gpu_times(const Analysis& analysis, Api api) {
  const Capture& capture = analysis.capture;
  const GpuTiming::Level level = capture.run.timing_of(api).level;
  const bool has_work = has_rows_of<GpuWork>(analysis.reader);
  if (const auto reason = stated_reason(capture, topic::gpu_work))
    return has_work ? "the file has no such work for it." : *reason;
  if (level == GpuTiming::Level::unknown)
    return has_any(capture, category::zone_gpu) ? "no GPU zone was issued in it." : "the capture has no GPU timings.";
  if (level == GpuTiming::Level::none) {
    return was_traced(capture, api)
               ? "GPU timing was off. Profile again with --gpu ranges."
               : "GPU timing is off for an API that is not in --trace. Add it there, or give --gpu ranges.";
  }
  if (const std::string obstacle = capture.run.timing_of(api).obstacle; !obstacle.empty()) return obstacle + ".";
  if (api == main_api(capture) && has_work) {
    return fmt::format(
        "no result came back for this work. Unless a diagnostic says otherwise, it had not been flushed, or not "
        "finished, when the app ended{}.",
        analysis.filter.devices.empty() ? "" : ", or was on another device");
  }
  return known_gaps_or(capture,
                       fmt::format("the app gave the GPU no work {} that frametap saw.", words_for(api).place_of_work));
}

template <Api Of>
std::string why_no_gpu_ranges(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string reason = why_no_gpu_times(analysis, Of);
  if (const auto stated = stated_reason(capture, name_of(gpu_ranges_of(Of)));
      stated && !has_any(capture, gpu_ranges_of(Of))) {
    reason = *stated;
  } else if (capture.run.timing_of(Of).level == GpuTiming::Level::frame) {
    reason = "only frames were timed. Profile again with --gpu ranges.";
  } else if (has_any(capture, gpu_ranges_of(Of))) {
    reason = filtered_out(analysis);
  } else if (const Diagnostic* told = capture.diagnostic(diagnostics::labels_not_timed);
             Of == Api::vulkan && told != nullptr) {
    reason = told->message;
  } else if (has_any(capture, ranges_of(Of)) && !capture.run.timing_of(Of).caveat.empty()) {
    reason = capture.run.timing_of(Of).caveat;
  } else if (!has_any(capture, ranges_of(Of)) && has_any(capture, calls_of(Of)) && was_traced(capture, Of)) {
    reason = made_no_ranges(Of);
  }
  return sentence(fmt::format("GPU times of {}s", words_for(Of).range), analysis, reason);
}

template <Api Of>
std::string why_no_gpu_calls(const Analysis& analysis) {
  std::string reason =
      has_any(analysis.capture, gpu_work_of(Of)) ? filtered_out(analysis) : why_no_gpu_times(analysis, Of);
  // Vulkan's submissions are timed at every level.
  if (Of == Api::opengl && analysis.capture.run.timing_of(Of).level != GpuTiming::Level::calls &&
      !stated_reason(analysis.capture, topic::gpu_work))
    reason = "they were not timed one by one. Profile again with --gpu calls.";
  return sentence("GPU times of calls", analysis, reason);
}

template std::string why_no_api_calls<Api::opengl>(const Analysis&);
template std::string why_no_api_calls<Api::vulkan>(const Analysis&);
template std::string why_no_ranges<Api::opengl>(const Analysis&);
template std::string why_no_ranges<Api::vulkan>(const Analysis&);
template std::string why_no_gpu_ranges<Api::opengl>(const Analysis&);
template std::string why_no_gpu_ranges<Api::vulkan>(const Analysis&);
template std::string why_no_gpu_calls<Api::opengl>(const Analysis&);
template std::string why_no_gpu_calls<Api::vulkan>(const Analysis&);

std::string why_no_draws(const Analysis& analysis) {
  const Api api = main_api(analysis.capture);
  const std::string reason = has_rows_of<GpuDraws>(analysis.reader) ? filtered_out(analysis)
                             : analysis.capture.is_imported() ? "only frametap profile --gpu shaders records them."
                             : analysis.capture.run.timing_of(api).level != GpuTiming::Level::shaders
                                 ? "they were not taken. Profile again with --gpu shaders."
                                 : why_no_gpu_times(analysis, api);
  return sentence("GPU times of shaders or render targets", analysis, reason);
}

std::string why_no_nvtx_ranges(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool has_some = std::ranges::any_of(capture.names, is_nvtx, &Name::category);
  return sentence("such NVTX ranges or marks", analysis,
                  has_some && !analysis.filter.as_typed.empty()
                      ? filtered_out(analysis)
                      : why_no_calls(analysis, category::nvtx_mark,
                                     has_some ? "the app has only other kinds. See nvtx_sum and nvtx_mark_trace."
                                              : "the app ended none while it was recorded."));
}

std::string why_no_zones(const Analysis& analysis) {
  return sentence("zones", analysis,
                  has_any(analysis.capture, category::zone) && !analysis.filter.as_typed.empty()
                      ? filtered_out(analysis)
                      : known_gaps_or(analysis.capture,
                                      "the app ended none. Mark them with <frametap/frametap.h> or frametap.zone, or "
                                      "profile with --enable-python-profiling. An app that has Tracy may need a "
                                      "setting to start it: see --child-args."));
}

std::string why_no_gpu_zones(const Analysis& analysis) {
  return sentence("GPU zones", analysis, why_none_from_tracy(analysis, has_any(analysis.capture, category::zone_gpu)));
}

std::string why_no_messages(const Analysis& analysis) {
  return sentence("messages", analysis, why_none_from_tracy(analysis, has_rows_of<Message>(analysis.reader)));
}

std::string why_no_counters(const Analysis& analysis) {
  return sentence("counters", analysis,
                  has_rows_of<CounterSample>(analysis.reader)
                      ? filtered_out(analysis)
                      : known_gaps_or(analysis.capture,
                                      "the app set none with frametap_counter, and allocated no graphics memory."));
}

std::string why_no_sensors(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  return sentence("sensors", analysis,
                  has_rows_of<SensorSample>(analysis.reader) ? filtered_out(analysis)
                  : capture.is_imported()                    ? why_not_in_file(capture)
                  : capture.run.samples_sensors ? "the recording was over before any had a value, which takes 0.1 s."
                                                : "they were not sampled. Profile again with --sensors true.");
}

std::string why_no_energy(const Analysis& analysis) {
  if (analysis.capture.is_imported()) return why_not_in_file(analysis.capture);
  if (!analysis.capture.run.samples_sensors) return "the sensors were not sampled.";
  return analysis.sensors().rails().empty() ? "no sensor gave the power." : "the power was not measured at that time.";
}

std::string why_no_memory(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string reason =
      known_gaps_or(capture, "the app made no OpenGL context or Vulkan device, or allocated nothing in one.");
  if (!capture.run.follows_memory && !capture.is_imported())
    reason = "memory was not followed. Profile again with --memory true.";
  if (has_any(capture, category::memory) && !analysis.filter.as_typed.empty()) reason = filtered_out(analysis);
  return sentence("figures of memory", analysis, reason);
}

std::string why_none_of(const Analysis& analysis, Api api, std::string_view what, std::string_view about,
                        bool has_some) {
  const Capture& capture = analysis.capture;
  std::string reason =
      known_gaps_or(capture, layer_of(calls_of(api)) == Layer::library && !capture.is_imported()
                                 ? "the app had none while it was recorded, or it has that library linked statically."
                                 : "the app had none while it was recorded.");
  if (has_some && !analysis.filter.as_typed.empty()) {
    reason = filtered_out(analysis);
  } else if (layer_of(calls_of(api)) == Layer::graphics) {
    reason = stated_reason(capture, about).value_or("this report is for the exports of Nsight Systems.");
  } else if (capture.is_imported()) {
    reason = stated_reason(capture, about).value_or(why_not_in_file(capture));
  } else if (!was_traced(capture, api)) {
    reason = fmt::format("they were not traced. Profile again with -t +{}.", info(api).trace_value);
  }
  return sentence(what, analysis, reason);
}

std::string why_no_figures(const Analysis& analysis) {
  return sentence("figures of a benchmark", analysis, "they come from Isaac Sim's summary report or its JSON files.");
}

std::string why_not_in_file(const Capture& capture) {
  return fmt::format("{} did not write that into the file. `frametap profile` records more.",
                     capture.run.provenance.tool);
}

std::string why_no_states(const Capture& capture) {
  if (const auto reason = stated_reason(capture, topic::thread_states)) return *reason;
  return capture.run.state_source.empty() ? "thread states were not recorded."
                                          : known_gaps_or(capture, "the thread ended before its state was read.");
}

std::string why_no_thread_states(const Analysis& analysis) {
  return sentence("thread states", analysis,
                  has_rows_of<StateSpan>(analysis.reader) ? filtered_out(analysis) : why_no_states(analysis.capture));
}

}  // namespace frametap::inline reports
