// The GPUs that the kernel knows, whether or not a driver for an API is installed.
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "devices/sighting.h"
#include "devices/sysfs.h"

namespace frametap::inline devices {

namespace fs = std::filesystem;

namespace {

std::uint32_t hex_in(const fs::path& file) {
  return static_cast<std::uint32_t>(std::strtoul(read_small_file(file).c_str(), nullptr, 16));
}

std::string vendor_name(std::uint32_t id) {
  return id == nvidia_vendor_id ? "NVIDIA" : id == 0x1002 ? "AMD" : id == 0x8086 ? "Intel" : "";
}

Sighting describe(const fs::path& device) {
  Sighting seen{.source = Sighting::Source::sysfs,
                .vendor_id = hex_in(device / "vendor"),
                .device_id = hex_in(device / "device")};
  const std::string driver = name_of_link(device / "driver");
  seen.driver = driver;
  for (const fs::path& node : entries_of(device / "drm")) {
    if (node.filename().native().starts_with("renderD")) seen.drm_node = node.filename().native();
  }
  const std::string product = read_small_file(device / "product_name");
  const std::string vendor = vendor_name(seen.vendor_id);
  seen.name = !product.empty()      ? product
              : seen.vendor_id == 0 ? driver
                                    : fmt::format("{} GPU {:04x}:{:04x}", vendor.empty() ? "PCI" : vendor,
                                                  seen.vendor_id, seen.device_id);
  seen.size = parse_integer(read_small_file(device / "mem_info_vram_total")).value_or(-1);
  seen.used = parse_integer(read_small_file(device / "mem_info_vram_used")).value_or(-1);
  return seen;
}

}  // namespace

void probe_sysfs(const SeeGpu& see) {
  const fs::path root = sysfs_root();
  // A Jetson's GPU is no DRM device. Those that it has are for its display and its video engines.
  const std::optional<Jetson> jetson = find_jetson(root);
  bool is_next_built_in = jetson && jetson->is_thor;
  if (jetson && !is_next_built_in) {
    Sighting seen{.source = Sighting::Source::sysfs, .type = Sighting::Type::integrated, .vendor_id = nvidia_vendor_id};
    seen.name = jetson->name;
    see(seen);
  }
  std::set<std::string> seen_nodes;
  for (const fs::path& device : entries_of(root / "bus/pci/devices")) {
    constexpr std::uint32_t display_controller = 3;
    if (hex_in(device / "class") >> 16 != display_controller) continue;
    Sighting seen = describe(device);
    seen.pci_address = device.filename().native();
    if (seen.vendor_id == nvidia_vendor_id && std::exchange(is_next_built_in, false)) {
      seen.type = Sighting::Type::integrated;
      seen.name = jetson->name;
    }
    seen_nodes.insert(seen.drm_node.get());
    // A server's console, or a virtual machine's, cannot draw.
    if (!vendor_name(seen.vendor_id).empty() || !seen.drm_node.get().empty()) see(seen);
  }
  for (const fs::path& node : entries_of(root / "class/drm")) {
    if (jetson || !node.filename().native().starts_with("renderD") || seen_nodes.contains(node.filename())) continue;
    const Sighting seen = describe(node / "device");
    if (!seen.name.get().empty() && seen.name.get() != "vgem") see(seen);
  }
}

}  // namespace frametap::inline devices
