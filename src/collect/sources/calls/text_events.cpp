#include "collect/sources/calls/text_events.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "wire/devices.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t longest_fact = 2000;

/// A fact lists every value that was seen, in the order in which they were.
bool add_to_fact(RunInfo& run, const char* key, const std::string& value) {
  std::string& fact = run.facts[key];
  if (("; " + fact + "; ").find("; " + value + "; ") != std::string::npos || fact.size() > longest_fact) return false;
  fact += (fact.empty() ? "" : "; ") + value;
  return true;
}

/// Why the timestamps of the device with this name cannot be taken as they are, or null.
const char* gpu_caveat(const Api& api, const std::string& renderer) {
  if (&api == &opengl_api && renderer.starts_with("llvmpipe")) {
    return "llvmpipe draws on the CPU, so a frame's GPU time is the time for which its threads were drawing. How that "
           "divides among ranges and calls is a rough estimate, from the last tile that it draws. "
           "GALLIUM_DRIVER=zink LIBGL_ALWAYS_SOFTWARE=1 times each of them.";
  }
  for (const char* tiler : wire::tiling_gpus) {
    if (renderer.find(tiler) == std::string::npos) continue;
    if (&api == &vulkan_api) {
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
  if (topic == wire::Topic::exec_without_environment) findings.add(Finding::cleared_environment, program);
  if (topic == wire::Topic::exec_for_other_frametap) findings.add(Finding::other_frametap, program);
  if (topic == wire::Topic::exec_out_of_reach) findings.add(Finding::out_of_reach, program);
}

bool note_vulkan_use(const std::string& number, RunInfo& run) {
  // In the order of wire::vulkan_use.
  constexpr std::string_view uses[] = {vulkan_use::loader, vulkan_use::driver, vulkan_use::under_opengl,
                                       vulkan_use::by_app};
  const auto* use = uses + std::clamp<std::int64_t>(parse_integer(number).value_or(0), 0, std::ssize(uses) - 1);
  std::string& known = run.facts[fact::vulkan];
  if (std::find(use, std::end(uses), known) != std::end(uses)) return false;
  known = *use;
  return true;
}

}  // namespace

bool add_device(const Api& api, const std::string& name, RunInfo& run) {
  const char* caveat = gpu_caveat(api, name);
  const bool is_new_caveat = caveat != nullptr && run.facts.insert_or_assign(api.gpu_caveat, caveat).second;
  return add_to_fact(run, fact::device, name) || is_new_caveat;
}

bool apply_text_event(wire::Topic topic, std::string_view text, RunInfo& run, Findings& findings) {
  std::vector<std::string> fields = split(text, '\0');
  fields.resize(2);
  switch (topic) {
    case wire::Topic::device: {
      const bool new_device = add_device(opengl_api, fields[0], run);
      return add_to_fact(run, fact::driver, fields[1]) || new_device;
    }
    case wire::Topic::vulkan_driver:
      return add_to_fact(run, fact::driver, std::string(trim(fields[0] + ' ' + fields[1])));
    case wire::Topic::vulkan_seen:
      return note_vulkan_use(fields[0], run);
    case wire::Topic::newer_vulkan_function:
      findings.add(Finding::newer_vulkan_function, fields[0]);
      break;
    case wire::Topic::annotations_too_deep:
      findings.add(Finding::annotations_too_deep);
      break;
    case wire::Topic::annotations_left_open:
      findings.add(Finding::annotations_left_open);
      break;
    case wire::Topic::python_profiled:
      return std::exchange(run.facts[fact::python], "profiled") != "profiled";
    case wire::Topic::python_too_deep:
      findings.add(Finding::python_too_deep);
      break;
    case wire::Topic::second_python:
      findings.add(Finding::second_python, split(fields[0], ' ').front());
      break;
    case wire::Topic::layer_above:
      findings.add(Finding::layer_above, fields[0]);
      break;
    case wire::Topic::untimed_queue:
      findings.add(fields[1].empty() ? Finding::untimed_queue : Finding::untimed_transfers, fields[0]);
      return fields[1].empty() && run.facts.try_emplace(vulkan_api.gpu_obstacle, "a queue " + fields[0]).second;
    case wire::Topic::device_lost:
      findings.add(Finding::device_lost);
      break;
    case wire::Topic::costly_timestamps:
      findings.add(Finding::costly_timestamps);
      break;
    case wire::Topic::exec:
    case wire::Topic::exec_out_of_reach:
    case wire::Topic::exec_for_other_frametap:
    case wire::Topic::exec_without_environment:
      check_started_program(fields[0], fields[1], topic, findings);
      break;
    case wire::Topic::sandboxed:
      findings.add(Finding::sandboxed, fields[0]);
      break;
    case wire::Topic::isolated_library:
      findings.add(Finding::isolated_library, fields[0]);
      break;
    case wire::Topic::missing_function:
      findings.add(Finding::missing_function, fields[0]);
      break;
    case wire::Topic::unknown_function:
      findings.add(Finding::unknown_function, fields[0]);
      break;
    case wire::Topic::out_of_stubs:
      findings.add(Finding::out_of_stubs, fields[0]);
      break;
    case wire::Topic::no_gpu_timer:
      findings.add(Finding::no_gpu_timer, fields[0]);
      return run.facts.try_emplace(opengl_api.gpu_obstacle, "the context " + fields[0]).second;
    case wire::Topic::rough_gpu_clock:
      findings.add(Finding::rough_gpu_clock);
      break;
    case wire::Topic::added_flush:
      findings.add(Finding::added_flush);
      break;
    case wire::Topic::compute_library:
      return add_to_fact(run, fact::compute, fields[0]);
    case wire::Topic::unmatched_pop:
      findings.add(Finding::unmatched_pop, fields[0]);
      break;
    case wire::Topic::ranges_too_deep:
      findings.add(Finding::ranges_too_deep);
      break;
  }
  return false;
}

}  // namespace frametap::inline collect
