#include "cli/traced.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

namespace frametap::inline cli {
namespace {

/// Values that nsys has and frametap does not record.
constexpr char untraced_values[] =
    "openxr openxr-annotations dx11 dx11-annotations dx12 dx12-annotations wddm nvmedia cublas cublas-verbose cudnn "
    "cudla cudla-verbose cusolver cusolver-verbose cusparse cusparse-verbose nccl ucx oshmem python-gil gds "
    "tegra-accelerators";

const std::map<std::string, bool RecordingOptions::*> trace_switches = {
    {"opengl", &RecordingOptions::trace_opengl},
    {"opengl-annotations", &RecordingOptions::trace_opengl},
    {"egl", &RecordingOptions::trace_opengl},
    {"glx", &RecordingOptions::trace_opengl},
    {"gles", &RecordingOptions::trace_opengl},
    {"vulkan", &RecordingOptions::trace_vulkan},
    {"vulkan-annotations", &RecordingOptions::trace_vulkan},
    {"osrt", &RecordingOptions::trace_os},
    {"nvtx", &RecordingOptions::trace_nvtx},
    {"tracy", &RecordingOptions::trace_tracy},
    {"syscall", &RecordingOptions::trace_system_calls}};

}  // namespace

std::vector<std::string> trace_values() {
  std::vector<std::string> values = {"opengl", "vulkan", "osrt", "nvtx", "tracy"};
  values.insert(values.end(), std::begin(wire::library_names), std::end(wire::library_names));
  values.insert(values.end(), {"syscall", "none"});
  return values;
}

void apply_trace(const std::vector<std::string>& values, RecordingOptions& options) {
  if (!values.front().starts_with('+')) {
    for (const auto& [name, is_traced] : trace_switches) options.*is_traced = false;
    options.libraries = {};
  }
  std::vector<std::string> known = split(untraced_values, ' '), untraced;
  for (std::string value : values) {
    if (value.starts_with('+')) value.erase(0, 1);
    if (const auto* name = std::ranges::find(wire::library_names, value); name != std::end(wire::library_names)) {
      const auto library = static_cast<wire::Library>(name - wire::library_names);
      options.libraries.add(library), options.named_libraries.add(library);
    } else if (trace_switches.contains(value)) {
      options.*trace_switches.at(value) = true;
    } else if (std::ranges::count(known, value) > 0) {
      untraced.push_back(value);
    } else if (value != "none") {
      std::vector<std::string> recorded = trace_values();
      known.insert(known.begin(), recorded.begin(), recorded.end());
      recorded.pop_back();
      fail("--trace has no value '{}'.{} frametap records {}.", value, suggestion(value, known), listed(recorded));
    }
  }
  if (!untraced.empty()) warn(fmt::format("frametap does not record {}, and goes on without.", join(untraced, ", ")));
}

}  // namespace frametap::inline cli
