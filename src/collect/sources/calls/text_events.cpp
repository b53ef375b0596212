#include "collect/sources/calls/text_events.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "model/diagnostics.h"
#include "wire/devices.h"
#include "wire/library_notes.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t longest_fact = 2000;

/// A fact lists every value that was seen, in the order in which they were.
bool add_to_fact(std::string& fact, const std::string& value) {
  if (("; " + fact + "; ").find("; " + value + "; ") != std::string::npos || fact.size() > longest_fact) return false;
  fact += (fact.empty() ? "" : "; ") + value;
  return true;
}

/// Why the timestamps of the device with this name cannot be taken as they are, or null.
const char* gpu_caveat(Api api, const std::string& renderer) {
  if (api == Api::opengl && renderer.starts_with("llvmpipe")) {
    return "llvmpipe draws on the CPU, so a frame's GPU time is the time for which its threads were drawing. How that "
           "divides among ranges and calls is a rough estimate, from the last tile that it draws. "
           "GALLIUM_DRIVER=zink LIBGL_ALWAYS_SOFTWARE=1 times each of them.";
  }
  for (const char* tiler : wire::tiling_gpus) {
    if (renderer.find(tiler) == std::string::npos) continue;
    if (api == Api::vulkan) {
      return "This GPU draws a whole render pass tile by tile, so its times are estimates. Labels and calls inside a "
             "pass are timed only with --gpu ranges or --gpu calls: their timestamps may slow the app down, and mean "
             "little.";
    }
    return "This GPU draws a whole render pass tile by tile, so a frame's GPU time is an estimate. Ranges and calls "
           "are timed only with --gpu ranges or --gpu calls: their timestamps may slow the app down, and within a pass "
           "they mean little.";
  }
  return nullptr;
}

void check_started_program(const std::string& folder, const std::string& program, wire::Topic topic,
                           Findings& findings) {
  const std::string path = std::filesystem::path(folder) / program;
  // Some programs search the PATH by trying to run each candidate.
  if (access(path.c_str(), X_OK) != 0) return;
  // It is static and draws nothing, and Python's ctypes runs it to find libGL.
  if (std::filesystem::path(path).stem() == "ldconfig") return;
  if (findings.add_obstacle(inspect_program(path), program)) return;
  if (topic == wire::Topic::exec_without_environment) findings.add(diagnostics::cleared_environment, program);
  if (topic == wire::Topic::exec_for_other_frametap) findings.add(diagnostics::other_frametap, program);
  if (topic == wire::Topic::exec_out_of_reach) findings.add(diagnostics::out_of_reach, program);
}

/// The topics that are only reported. The event's first field is the subject.
constexpr std::pair<wire::Topic, const DiagnosticType*> reported_topics[] = {
    {wire::Topic::newer_vulkan_function, &diagnostics::newer_vulkan_function},
    {wire::Topic::annotations_too_deep, &diagnostics::too_many_open_ranges},
    {wire::Topic::annotations_left_open, &diagnostics::ranges_left_open},
    {wire::Topic::python_too_deep, &diagnostics::python_recursion_too_deep},
    {wire::Topic::layer_above, &diagnostics::layer_above_frametap},
    {wire::Topic::sampling_stopped, &diagnostics::sampling_stopped},
    {wire::Topic::device_lost, &diagnostics::device_lost},
    {wire::Topic::costly_timestamps, &diagnostics::costly_timestamps},
    {wire::Topic::sandboxed, &diagnostics::seccomp_filter},
    {wire::Topic::isolated_library, &diagnostics::isolated_library},
    {wire::Topic::missing_function, &diagnostics::missing_function},
    {wire::Topic::unknown_function, &diagnostics::unknown_function},
    {wire::Topic::out_of_stubs, &diagnostics::too_many_gl_libraries},
    {wire::Topic::rough_gpu_clock, &diagnostics::rough_gpu_clock},
    {wire::Topic::added_flush, &diagnostics::flushes_added},
    {wire::Topic::unmatched_pop, &diagnostics::unmatched_pops},
    {wire::Topic::other_openmp_tool, &diagnostics::other_openmp_tool},
    {wire::Topic::too_many_functions, &diagnostics::too_many_functions},
    {wire::Topic::ranges_too_deep, &diagnostics::ranges_too_deep},
};

bool set_obstacle(GpuTiming& timing, const std::string& obstacle) {
  return timing.obstacle.empty() && (timing.obstacle = obstacle, true);
}

/// Returns whether the run's facts changed.
bool apply_fields(wire::Topic topic, const std::string& first, const std::string& second, Target& target) {
  RunInfo& run = target.run;
  Findings& findings = target.findings;
  switch (topic) {
    case wire::Topic::device:
      add_device(Api::opengl, target.gl_renderer = first, target);
      return add_to_fact(run.driver, second);
    case wire::Topic::vulkan_driver:
      return add_to_fact(run.driver, std::string(trim(first + ' ' + second)));
    case wire::Topic::vulkan_seen: {
      // wire::vulkan_use counts from the loader.
      const auto use = static_cast<VulkanUse>(std::clamp<std::int64_t>(parse_integer(first).value_or(0), 0, 3) + 1);
      return use > run.vulkan && (run.vulkan = use, true);
    }
    case wire::Topic::python_profiled:
      return std::exchange(run.python, PythonProfiling::on) != PythonProfiling::on;
    case wire::Topic::python_marker:
      return findings.add(diagnostics::several_python_markers, first), false;
    case wire::Topic::second_python:
      return findings.add(diagnostics::second_python, split(first, ' ').front()), false;
    case wire::Topic::python_without_stacks:
      return findings.add(diagnostics::python_without_stacks, split(first, ' ').front()), false;
    case wire::Topic::untimed_queue:
      findings.add(second.empty() ? diagnostics::queue_not_timed : diagnostics::transfers_not_timed, first);
      return second.empty() && set_obstacle(run.gpu_timing[Api::vulkan], "a queue " + first);
    case wire::Topic::no_gpu_timer:
      findings.add(diagnostics::no_gpu_timer, first);
      return set_obstacle(run.gpu_timing[Api::opengl], "the context " + first);
    case wire::Topic::compute_library:
      if (run.compute_libraries.size() >= 8 || std::ranges::count(run.compute_libraries, first) > 0) return false;
      return run.compute_libraries.push_back(first), true;
    case wire::Topic::no_cupti:
      findings.add(first == wire::no_cupti::not_found         ? diagnostics::cupti_not_found
                   : first == wire::no_cupti::needs_privilege ? diagnostics::cupti_needs_root
                   : first == wire::no_cupti::other_tool      ? diagnostics::cupti_in_use
                                                              : diagnostics::cupti_failed,
                   second);
      return false;
    case wire::Topic::unversioned_opencl:
      if (target.settings.libraries.has(wire::Library::opencl) && !target.settings.preloaded.has(wire::Library::opencl))
        findings.add(diagnostics::unversioned_opencl, first);
      return false;
    case wire::Topic::exec:
    case wire::Topic::exec_out_of_reach:
    case wire::Topic::exec_for_other_frametap:
    case wire::Topic::exec_without_environment:
      return check_started_program(first, second, topic, findings), false;
    default:
      for (const auto& [its_topic, type] : reported_topics) {
        if (its_topic == topic) findings.add(*type, first);
      }
      return false;
  }
}

}  // namespace

void add_device(Api api, const std::string& name, Target& target) {
  if (const char* caveat = gpu_caveat(api, name)) target.run.gpu_timing[api].caveat = caveat;
  if (add_to_fact(target.run.device, name)) target.write_run();
}

void apply_text_event(wire::Topic topic, std::string_view text, Target& target) {
  std::vector<std::string> fields = split(text, '\0');
  fields.resize(2);
  if (apply_fields(topic, fields[0], fields[1], target)) target.write_run();
}

}  // namespace frametap::inline collect
