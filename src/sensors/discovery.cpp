#include "sensors/discovery.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "devices/sighting.h"
#include "devices/sysfs.h"

namespace frametap::inline sensors {
namespace {

void discover(const GpuProcesses& processes, Readings& out) {
  const std::filesystem::path root = sysfs_root();
  const std::optional<Jetson> jetson = find_jetson(root);
  out.power_mode = read_small_file(root / "firmware/acpi/platform_profile");
  find_cpu_sensors(root, out.probes);
  if (jetson) find_jetson_sensors(root, out);
  // On an Orin, NVML is missing or answers with zeros.
  if (!jetson || jetson->is_thor) out.probes.push_back(nvml_discovery(jetson.has_value()));

  std::vector<std::string> names, addresses;
  probe_sysfs([&](const Sighting& seen) {
    if (seen.vendor_id == nvidia_vendor_id) return;
    names.push_back(seen.name.get()), addresses.push_back(seen.pci_address.get());
  });
  number_namesakes(names);
  std::map<std::string, std::string> devices;
  for (std::size_t at = 0; at < names.size(); ++at) {
    devices[addresses[at]] = names[at];
    if (!addresses[at].empty()) find_pci_gpu_sensors(root / "bus/pci/devices" / addresses[at], names[at], out.probes);
  }
  if (!devices.empty()) out.probes.push_back(drm_load_probe(processes, std::move(devices)));
}

}  // namespace

SensorProbe sensor_discovery(GpuProcesses processes) {
  return {"the list of sensors in " + sysfs_root().string(), std::bind_front(discover, std::move(processes)), true};
}

void number_namesakes(std::vector<std::string>& names) {
  const std::vector<std::string> plain = names;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (std::ranges::count(plain, plain[at]) > 1) names[at] += fmt::format(" ({})", at);
  }
}

std::vector<std::filesystem::path> entries_named(const std::filesystem::path& folder, std::string_view prefix) {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::path& entry : entries_of(folder)) {
    if (entry.filename().native().starts_with(prefix)) found.push_back(entry);
  }
  return found;
}

std::vector<std::filesystem::path> each_with(std::vector<std::filesystem::path> folders, const char* file) {
  for (std::filesystem::path& folder : folders) folder /= file;
  return folders;
}

std::vector<std::filesystem::path> labelled(std::vector<std::filesystem::path> folders, const char* label,
                                            const char* pattern) {
  if (folders.empty()) return folders;
  const RE2 wanted(pattern);
  std::erase_if(folders, [&](const std::filesystem::path& folder) {
    return !RE2::PartialMatch(lower_case(read_small_file(folder / label)), wanted);
  });
  return folders;
}

}  // namespace frametap::inline sensors
