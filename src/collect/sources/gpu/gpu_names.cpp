#include "collect/sources/gpu/gpu_names.h"

#include <fmt/format.h>
#include <algorithm>

namespace frametap::inline collect {
namespace {

/// What is left without the drivers' additions. CUDA says "Orin" of Vulkan's "NVIDIA Tegra Orin (nvgpu)".
std::string chip_of(std::string_view name) {
  for (const std::string_view word : {"NVIDIA ", "Tegra "})
    name.remove_prefix(name.starts_with(word) ? word.size() : 0);
  return std::string(name.substr(0, name.find(" (")));
}

}  // namespace

std::string GpuNames::identify(ProcessId process, Api api, const std::string& name, std::uint64_t handle) {
  const std::string chip = chip_of(name);
  std::vector<std::uint64_t>& handles = namesakes_[{process, api, chip}];
  const auto number = std::ranges::find(handles, handle) - handles.begin();
  if (number == std::ssize(handles)) handles.push_back(handle);
  counts_[chip] = std::max(counts_[chip], handles.size());
  return fmt::format("{} #{}", chip, number);
}

bool GpuNames::has_namesake(ProcessId process, Api api, const std::string& name) const {
  const auto found = namesakes_.find({process, api, chip_of(name)});
  return found != namesakes_.end() && found->second.size() > 1;
}

std::string GpuNames::of_opengl(const std::string& renderer) const {
  std::string gpu;
  std::size_t matches = 0;
  for (const auto& [chip, count] : counts_) {
    if (!chip.empty() && renderer.find(chip) != std::string::npos) gpu = chip + " #0", matches += count;
  }
  return matches == 1 ? gpu : "";
}

void GpuNames::forget(ProcessId process) {
  std::erase_if(namesakes_, [process](const auto& entry) { return std::get<ProcessId>(entry.first) == process; });
}

}  // namespace frametap::inline collect
