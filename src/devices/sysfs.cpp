#include "devices/sysfs.h"

#include <cstdlib>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline devices {

namespace fs = std::filesystem;

fs::path sysfs_root() {
  const char* chosen = std::getenv("FRAMETAP_SYSFS");
  return chosen != nullptr ? chosen : "/sys";
}

std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.insert(entry->path());
  return entries;
}

std::string name_of_link(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored).filename();
}

/// Docker hides /sys/firmware, and with it the device tree. The SoC and the DRM devices then still tell.
std::optional<Jetson> find_jetson(const fs::path& root) {
  std::string compatible = read_small_file(root / "firmware/devicetree/base/compatible");
  std::string model = split(read_small_file(root / "firmware/devicetree/base/model"), '\0').front();
  bool is_tegra = false;
  bool is_thor = false;
  // The firmware's own entry may come first, as soc0.
  for (const fs::path& soc : {root / "devices/soc0", root / "devices/soc1"}) {
    // These are the kernel's chip ids. Grace is a Tegra too, but has no GPU of its own.
    constexpr std::int64_t grace = 0x24, thor = 0x26;
    const std::optional<std::int64_t> chip = parse_integer(read_small_file(soc / "soc_id"));
    const std::string machine = read_small_file(soc / "machine");
    const bool is_named = machine.find("Jetson") != std::string::npos;
    if (chip == grace || (read_small_file(soc / "family") != "Tegra" && !is_named)) continue;
    is_tegra = true;
    is_thor = is_thor || chip == thor || machine.find("Thor") != std::string::npos;
    if (model.empty()) model = machine;
  }
  for (const fs::path& node : entries_of(root / "class/drm")) {
    is_tegra = is_tegra || name_of_link(node / "device/driver") == "nv_platform";
    for (const std::string& line : split(read_small_file(node / "device/uevent"), '\n')) {
      if (line.starts_with("OF_COMPATIBLE_")) compatible += line;
    }
  }
  if (!is_tegra && compatible.find("nvidia,tegra") == std::string::npos) return std::nullopt;
  return Jetson{(model.empty() ? "NVIDIA Jetson" : model) + " (Tegra)",
                is_thor || compatible.find("nvidia,tegra264") != std::string::npos};
}

}  // namespace frametap::inline devices
