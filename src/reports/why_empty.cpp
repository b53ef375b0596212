#include "reports/why_empty.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace frametap::inline reports {
namespace {

std::string filtered_out(const Analysis& analysis) {
  const bool meant_seconds = analysis.filter.end < std::chrono::microseconds(100);
  return fmt::format(
      "none passes the filter ({}). {}", analysis.filter.as_typed,
      meant_seconds ? "A bare time is in nanoseconds; write seconds like 1s/2s." : "Widen it or leave it out.");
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
  if (capture.is_imported_trace()) return "the file has none.";
  return capture.is_imported() ? fmt::format("the app gave {} none.", capture.other_tool()) : otherwise;
}

std::string why_no_calls(const Analysis& analysis, Category category, const std::string& otherwise) {
  const Capture& capture = analysis.capture;
  if (capture.other_tool() == nsys_tool && !has_any(capture, category) &&
      !(is_nvtx(category) && capture.has_traced("nvtx"))) {
    const bool is_label = is_cpu_range(category) && !is_nvtx(category);
    return fmt::format("the export has none. nsys records them with --trace={}{}.", trace_value_of(category),
                       is_label ? "-annotations" : "");
  }
  if (capture.other_tool() == chrome_tool && !has_any(capture, category))
    return "the trace has none. Its events are in zone_sum and zone_gpu_sum.";
  if (const std::string tool = capture.other_tool(); !tool.empty() && !was_traced(capture, category))
    return fmt::format("{} does not record them. Start the app with `frametap profile` to get both.", tool);
  if (capture.is_whole && !was_traced(capture, category)) {
    return fmt::format("they were not traced. Profile again with {} in --trace.", trace_value_of(category));
  }
  if (!analysis.filter.as_typed.empty() && has_any(capture, category)) return filtered_out(analysis);
  return known_gaps_or(capture, otherwise);
}

std::string why_none_from_tracy(const Analysis& analysis, bool may_have_some) {
  if (!analysis.capture.has_events) return why_not_in_file(analysis.capture);
  if (analysis.capture.is_imported_trace())
    return may_have_some && !analysis.filter.as_typed.empty() ? filtered_out(analysis) : "the file has none.";
  if (!analysis.capture.has_traced("tracy")) return "they come from Tracy. Profile again with tracy in --trace.";
  if (may_have_some && !analysis.filter.as_typed.empty()) return filtered_out(analysis);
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

const Words& words_for(const Api& api) {
  static constexpr Words opengl{"GL, GLES, EGL or GLX", "eglSwapBuffers or glXSwapBuffers", "debug group",
                                "glPushDebugGroup and glPopDebugGroup", "in a context"};
  static constexpr Words vulkan{"Vulkan", "vkQueuePresentKHR", "label",
                                "vkCmdBeginDebugUtilsLabelEXT and vkCmdEndDebugUtilsLabelEXT", "on a Vulkan queue"};
  return &api == &vulkan_api ? vulkan : opengl;
}

std::string made_no_calls(const Capture& capture, const Api& api) {
  const std::string use = capture.fact(fact::vulkan);
  const Api& other = &api == &vulkan_api ? opengl_api : vulkan_api;
  if (&api == &vulkan_api && use == vulkan_use::under_opengl)
    return "they are those of an OpenGL driver, and are part of the app's OpenGL calls. With --trace vulkan,osrt they "
           "are recorded in their place.";
  if (&other == &vulkan_api ? uses_vulkan(capture) : has_any(capture, other.calls) && !uses_vulkan(capture))
    return fmt::format("the app uses {}. See {}_api_sum.", other.name, other.trace_value);
  if (&api == &vulkan_api && (use == vulkan_use::loader || use == vulkan_use::driver))
    return "the app looked for Vulkan, but made no instance that frametap saw. The summary says what may be missing.";
  return fmt::format(
      "the app made no {} call while it was recorded. It may draw with another API, or in a process that it did not "
      "start itself, such as an instance that was already running.",
      words_for(api).calls);
}

std::string made_no_ranges(const Api& api) {
  return fmt::format("the app ended none. Mark its passes with {}.", words_for(api).range_functions);
}

}  // namespace

template <const Api& Of>
std::string why_no_api_calls(const Analysis& analysis) {
  return sentence(fmt::format("{} calls", Of.name), analysis,
                  why_no_calls(analysis, Of.calls, made_no_calls(analysis.capture, Of)));
}

std::string why_no_os_calls(const Analysis& analysis) {
  return sentence("OS calls", analysis, why_no_calls(analysis, Category::os, below_threshold(analysis.capture)));
}

std::string why_no_waits(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const Api& api = main_api(capture);
  const bool no_graphics = was_traced(capture, Category::os) && !has_any(capture, api.calls);
  return sentence("OS calls inside graphics calls", analysis,
                  no_graphics ? why_no_calls(analysis, api.calls, made_no_calls(capture, api))
                              : why_no_calls(analysis, Category::os, below_threshold(capture)));
}

std::string why_no_frames(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool has_frames = std::any_of(capture.streams.begin(), capture.streams.end(),
                                      [](const FrameStream& s) { return !s.presents.empty(); });
  if (has_frames) return sentence("frames", analysis, filtered_out(analysis));
  if (!capture.reported.frame_metrics.empty())
    return sentence("single frames", analysis, "it has only their summary. See frame_sum.");
  if (capture.is_imported_trace())
    return sentence("frames", analysis,
                    "it has no swap or present. Name the zone, range or call that ends a frame with --frame-marker.");
  if (capture.fact(fact::ending).starts_with(after_measurement))
    return sentence("frames", analysis,
                    fmt::format("the app printed '{}', which stops the recording, before it had made one.",
                                capture.fact(fact::stop_on_output)));
  const Api& api = main_api(capture);
  const Words& words = words_for(api);
  const std::string never_swapped =
      fmt::format("a frame ends with a successful {}, and the app made none while it was recorded.", words.presents);
  const std::string marker = capture.fact(fact::frame_marker);
  const std::string advice =
      marker.empty()
          ? fmt::format(" Name a call from {}_api_sum, or a {}, that ends its frames with `profile --frame-marker`.",
                        api.trace_value, words.range)
          : fmt::format(" Nor did it reach the frame marker '{}'.", marker);
  const bool never_began =
      std::ranges::any_of(std::array{"Output not seen", "Capture range not seen", "Window not reached"},
                          [&](const char* name) { return capture.diagnostic(name) != nullptr; });
  const bool drew = capture.is_whole && !never_began && has_any(capture, api.calls);
  if (drew) return sentence("frames", analysis, never_swapped + advice);
  const bool missed_marker = capture.diagnostic(unseen_marker) != nullptr;
  return sentence("frames", analysis, known_gaps_or(capture, never_swapped) + (missed_marker ? advice : ""));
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

template <const Api& Of>
std::string why_no_ranges(const Analysis& analysis) {
  return sentence(fmt::format("{}s", words_for(Of).range), analysis,
                  why_no_calls(analysis, Of.ranges, made_no_ranges(Of)));
}

std::string why_no_gpu_times(const Analysis& analysis, const Api& api) {
  const Capture& capture = analysis.capture;
  const std::string level = capture.fact(api.gpu_timing);
  if (std::vector<GpuWork> any; capture.other_tool() == nsys_tool)
    return analysis.reader.gpu_work()(any) ? "the export has no such work for it." : "the export has no GPU workloads.";
  if (level.empty())
    return has_any(capture, Category::zone_gpu) ? "no GPU zone was issued in it." : "the capture has no GPU timings.";
  if (level == "none") {
    return was_traced(capture, api.calls)
               ? "GPU timing was off. Profile again with --gpu ranges."
               : "GPU timing is off for an API that is not in --trace. Add it there, or give --gpu ranges.";
  }
  if (const std::string obstacle = capture.fact(api.gpu_obstacle); !obstacle.empty()) return obstacle + ".";
  if (std::vector<GpuWork> any; &api == &main_api(capture) && analysis.reader.gpu_work()(any)) {
    return fmt::format(
        "no result came back for this work. Unless a diagnostic says otherwise, it had not been flushed, or not "
        "finished, when the app ended{}.",
        analysis.filter.devices.empty() ? "" : ", or was on another device");
  }
  return known_gaps_or(capture,
                       fmt::format("the app gave the GPU no work {} that frametap saw.", words_for(api).place_of_work));
}

template <const Api& Of>
std::string why_no_gpu_ranges(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string reason = why_no_gpu_times(analysis, Of);
  if (analysis.reader.details() != nullptr && !has_any(capture, Of.gpu_ranges)) {
    reason = fmt::format("the export has none. nsys records them with --trace={}-annotations.", Of.trace_value);
  } else if (capture.fact(Of.gpu_timing) == "frame") {
    reason = "only frames were timed. Profile again with --gpu ranges.";
  } else if (has_any(capture, Of.gpu_ranges)) {
    reason = filtered_out(analysis);
  } else if (const Diagnostic* told = capture.diagnostic(untimed_labels); &Of == &vulkan_api && told != nullptr) {
    reason = told->message;
  } else if (has_any(capture, Of.ranges) && !capture.fact(Of.gpu_caveat).empty()) {
    reason = capture.fact(Of.gpu_caveat);
  } else if (!has_any(capture, Of.ranges) && has_any(capture, Of.calls) && was_traced(capture, Of.calls)) {
    reason = made_no_ranges(Of);
  }
  return sentence(fmt::format("GPU times of {}s", words_for(Of).range), analysis, reason);
}

template <const Api& Of>
std::string why_no_gpu_calls(const Analysis& analysis) {
  std::string reason =
      has_any(analysis.capture, Of.gpu_calls) ? filtered_out(analysis) : why_no_gpu_times(analysis, Of);
  // Vulkan's submissions are timed at every level.
  if (&Of == &opengl_api && analysis.capture.fact(Of.gpu_timing) != "calls" && analysis.reader.details() == nullptr)
    reason = "they were not timed one by one. Profile again with --gpu calls.";
  return sentence("GPU times of calls", analysis, reason);
}

template std::string why_no_api_calls<opengl_api>(const Analysis&);
template std::string why_no_api_calls<vulkan_api>(const Analysis&);
template std::string why_no_ranges<opengl_api>(const Analysis&);
template std::string why_no_ranges<vulkan_api>(const Analysis&);
template std::string why_no_gpu_ranges<opengl_api>(const Analysis&);
template std::string why_no_gpu_ranges<vulkan_api>(const Analysis&);
template std::string why_no_gpu_calls<opengl_api>(const Analysis&);
template std::string why_no_gpu_calls<vulkan_api>(const Analysis&);

std::string why_no_nvtx_ranges(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool has_some = std::ranges::any_of(capture.names, is_nvtx, &Name::category);
  return sentence("such NVTX ranges or marks", analysis,
                  has_some && !analysis.filter.as_typed.empty()
                      ? filtered_out(analysis)
                      : why_no_calls(analysis, Category::nvtx_mark,
                                     has_some ? "the app has only other kinds. See nvtx_sum and nvtx_mark_trace."
                                              : "the app ended none while it was recorded."));
}

std::string why_no_zones(const Analysis& analysis) {
  return sentence("zones", analysis,
                  has_any(analysis.capture, Category::zone) && !analysis.filter.as_typed.empty()
                      ? filtered_out(analysis)
                      : known_gaps_or(analysis.capture,
                                      "the app ended none. Mark them with <frametap/frametap.h> or frametap.zone, or "
                                      "profile with --enable-python-profiling. An app that has Tracy may need a "
                                      "setting to start it: see --child-args."));
}

std::string why_no_gpu_zones(const Analysis& analysis) {
  return sentence("GPU zones", analysis, why_none_from_tracy(analysis, has_any(analysis.capture, Category::zone_gpu)));
}

std::string why_no_messages(const Analysis& analysis) {
  std::vector<Message> any;
  return sentence("messages", analysis, why_none_from_tracy(analysis, analysis.reader.messages()(any)));
}

std::string why_no_counters(const Analysis& analysis) {
  std::vector<CounterSample> any;
  return sentence("counters", analysis,
                  analysis.reader.counters()(any)
                      ? filtered_out(analysis)
                      : known_gaps_or(analysis.capture,
                                      "the app set none with frametap_counter, and allocated no graphics memory."));
}

std::string why_no_memory(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string reason =
      known_gaps_or(capture, "the app made no OpenGL context or Vulkan device, or allocated nothing in one.");
  if (capture.fact(fact::memory).empty() && !capture.is_imported())
    reason = "memory was not followed. Profile again with --memory true.";
  if (has_any(capture, Category::memory) && !analysis.filter.as_typed.empty()) reason = filtered_out(analysis);
  return sentence("figures of memory", analysis, reason);
}

std::string why_not_in_export(const Analysis& analysis, std::string_view what, std::string_view flag) {
  if (analysis.reader.details() == nullptr) {
    const bool is_pytorch = flag.ends_with("cuda") && analysis.capture.other_tool() == chrome_tool;
    return sentence(
        what, analysis,
        fmt::format("this report is for the exports of Nsight Systems.{}",
                    is_pytorch ? " A trace's calls are in zone_sum, and its kernels in zone_gpu_sum." : ""));
  }
  return sentence(
      what, analysis,
      fmt::format(
          "the export has none{}. nsys records them with {}.",
          analysis.filter.as_typed.empty() ? "" : fmt::format(" that pass the filter ({})", analysis.filter.as_typed),
          flag));
}

std::string why_none_in_export(const Analysis& analysis, Category category) {
  using enum Category;
  static const std::map<Category, std::string_view> nouns = {{cuda, "CUDA calls"},
                                                             {cuda_kernel, "CUDA kernels"},
                                                             {cuda_memory, "CUDA copies or fills"},
                                                             {syscall, "system calls"},
                                                             {mpi, "MPI calls"},
                                                             {openmp, "OpenMP events"},
                                                             {openacc, "OpenACC events"},
                                                             {nvvideo, "NvVideo calls"},
                                                             {dx11_range, "PIX ranges of DX11"},
                                                             {dx12_range, "PIX ranges of DX12"},
                                                             {dx12_gpu_range, "PIX ranges on the GPU"}};
  if (has_any(analysis.capture, category) && !analysis.filter.as_typed.empty())
    return sentence(nouns.at(category), analysis, filtered_out(analysis));
  return why_not_in_export(
      analysis, nouns.at(category),
      category == syscall ? "--syscall=process-tree" : fmt::format("--trace={}", trace_value_of(category)));
}

std::string why_no_figures(const Analysis& analysis) {
  return sentence("figures of a benchmark", analysis, "they come from Isaac Sim's summary report or its JSON files.");
}

std::string why_not_in_file(const Capture& capture) {
  return fmt::format("{} did not write that into the file. `frametap profile` records more.", capture.other_tool());
}

std::string why_no_states(const Capture& capture) {
  if (capture.other_tool() == nsys_tool)
    return "the export has no context switches for it. nsys records them with --cpuctxsw=process-tree.";
  return capture.fact(fact::thread_states).empty()
             ? "thread states were not recorded."
             : known_gaps_or(capture, "the thread ended before its state was read.");
}

std::string why_no_thread_states(const Analysis& analysis) {
  std::vector<StateSpan> any;
  return sentence("thread states", analysis,
                  analysis.reader.thread_states()(any) ? filtered_out(analysis) : why_no_states(analysis.capture));
}

}  // namespace frametap::inline reports
