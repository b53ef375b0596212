#include "capture/text_events.h"

#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "wire/devices.h"

namespace frametap {
namespace {

constexpr std::size_t longest_fact = 2000;

/// A fact lists every value that was seen, in the order in which they were.
bool add_to_fact(RunInfo& run, const char* key, const std::string& value) {
  std::string& fact = run.facts[key];
  if (("; " + fact + "; ").find("; " + value + "; ") != std::string::npos || fact.size() > longest_fact) return false;
  fact += (fact.empty() ? "" : "; ") + value;
  return true;
}

/// Why the timestamps of the device with this GL_RENDERER cannot be taken as they are, or null.
const char* gpu_caveat(const std::string& renderer) {
  if (renderer.starts_with("llvmpipe")) {
    return "llvmpipe's timestamps tell only of the last tile that it draws. A frame's GPU time is corrected, and is an "
           "estimate; the GPU times of ranges and calls are unreliable, and may be 40 times too low. "
           "GALLIUM_DRIVER=zink gives true ones.";
  }
  for (const char* tiler : wire::tiling_gpus) {
    if (renderer.find(tiler) == std::string::npos) continue;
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
  if (findings.add_obstacle(inspect_program(path), program)) return;
  if (topic == wire::Topic::exec_without_environment) findings.add(Finding::cleared_environment, program);
  if (topic == wire::Topic::exec_out_of_reach) findings.add(Finding::out_of_reach, program);
}

}  // namespace

bool apply_text_event(wire::Topic topic, std::string_view text, RunInfo& run, Findings& findings) {
  std::vector<std::string> fields = split(text, '\0');
  fields.resize(2);
  switch (topic) {
    case wire::Topic::device: {
      const bool new_device = add_to_fact(run, fact::device, fields[0]);
      if (const char* caveat = gpu_caveat(fields[0])) run.facts[fact::gpu_caveat] = caveat;
      return add_to_fact(run, fact::driver, fields[1]) || new_device;
    }
    case wire::Topic::exec:
    case wire::Topic::exec_out_of_reach:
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
      return run.facts.try_emplace(fact::gpu_obstacle, "the context " + fields[0]).second;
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

}  // namespace frametap
