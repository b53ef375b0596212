#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "devices/gpus.h"
#include "memory/vulkan_objects.h"
#include "system/process_memory.h"

namespace frametap {
namespace {

using enum Sighting::Source;

struct Identity {
  const char* pci = "";
  const char* node = "";
  const char* uuid = "";
};

Sighting sighting(Sighting::Source source, const char* name, Identity identity = {}) {
  Sighting seen{source};
  seen.name = name;
  seen.pci_address = identity.pci;
  seen.drm_node = identity.node;
  seen.uuid = identity.uuid;
  return seen;
}

std::vector<std::size_t> sizes_of(const std::vector<Sighting>& sightings) {
  std::vector<std::size_t> sizes;
  for (const Gpu& gpu : merge(sightings)) sizes.push_back(gpu.sightings.size());
  return sizes;
}

using Sizes = std::vector<std::size_t>;

TEST(Gpus, TheKernelTiesABusAddressToARenderNode) {
  EXPECT_EQ(
      sizes_of({sighting(vulkan, "Radeon (RADV)", {.pci = "3", .uuid = "a"}),
                sighting(vulkan, "Radeon", {.pci = "3", .uuid = "b"}), sighting(egl, "navi21", {.node = "renderD128"}),
                sighting(sysfs, "AMD GPU", {"3", "renderD128"})}),
      Sizes{4});
}

TEST(Gpus, CardsOfOneModelAreToldApartByTheirUuids) {
  EXPECT_EQ(sizes_of({sighting(nvml, "RTX", {.pci = "1", .uuid = "a"}),
                      sighting(nvml, "RTX", {.pci = "2", .uuid = "b"}), sighting(egl, "RTX/PCIe", {.uuid = "b"})}),
            (Sizes{1, 2}));
}

TEST(Gpus, WithNoIdentityEachIsMatchedByNameOnce) {
  EXPECT_EQ(sizes_of({sighting(vulkan, "RTX"), sighting(vulkan, "RTX"), sighting(egl, "RTX/PCIe"),
                      sighting(egl, "RTX/PCIe"), sighting(egl, "Other")}),
            (Sizes{2, 2, 1}));
  EXPECT_EQ(sizes_of({sighting(sysfs, "panfrost", {.node = "renderD128"}), sighting(egl, "Mali-G52")}), Sizes{2});
}

TEST(Gpus, AnApuHasTheMachinesMemoryBesidesItsOwn) {
  Sighting kernel = sighting(sysfs, "AMD GPU", {.pci = "4"});
  kernel.size = 512;
  kernel.used = 100;
  Sighting driver = sighting(vulkan, "Radeon Graphics", {.pci = "4"});
  driver.type = Sighting::Type::integrated;
  const Gpu::Memory memory = merge({kernel, driver}).front().memory(SystemMemory{.total = 8000, .available = 5000});
  EXPECT_EQ(memory.size, 8512);
  EXPECT_EQ(memory.used, 3100);
}

TEST(VulkanObjects, TheDriversFiguresCountEachGpuOnce) {
  Ledger ledger;
  VulkanObjects objects(ledger);
  const auto figure = [&] { return ledger.levels().at("Vulkan heap 0 (driver)").bytes; };
  objects.apply(wire::DriverMemory{.device = 1, .instance = 1, .gpu = 10, .bytes = 100});
  objects.apply(wire::DriverMemory{.device = 2, .instance = 1, .gpu = 11, .bytes = 20});
  objects.apply(wire::DriverMemory{.device = 3, .instance = 1, .gpu = 10, .bytes = 300});
  EXPECT_EQ(figure(), 320);
  objects.apply(wire::VulkanObject{.device = 2, .change = wire::VulkanObject::Change::device_destroyed});
  EXPECT_EQ(figure(), 300);
  objects.apply(wire::DriverMemory{.device = 4, .instance = 2, .gpu = 12, .bytes = 400});
  EXPECT_EQ(figure(), 400);
}

TEST(ProcessMemory, EachDrmClientAndRegionCountsOnce) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("frametap-" + std::to_string(getpid()));
  fs::create_directories(folder / "fd");
  fs::create_directories(folder / "fdinfo");
  const auto add = [&](const char* number, const char* file, const char* text) {
    fs::create_symlink(file, folder / "fd" / number);
    std::ofstream(folder / "fdinfo" / number) << text;
  };
  add("2", "/tmp/other", "drm-resident-vram:\t9 MiB\n");
  EXPECT_EQ(drm_bytes(folder), std::nullopt);
  const char* client =
      "drm-client-id:\t7\ndrm-memory-vram:\t2048 KiB\ndrm-resident-vram:\t2 MiB\ndrm-total-vram:\t5 MiB\n";
  add("3", "/dev/dri/renderD128", client);
  add("4", "/dev/dri/renderD128", client);
  add("5", "/dev/dri/card0", "drm-client-id:\t8\ndrm-resident-vram:\t100\n");
  EXPECT_EQ(drm_bytes(folder), (2 << 20) + 100);
  const char* old_amdgpu = "pdev:\t0000:03:00.0\npasid:\t32770\nvram mem:\t1000 kB\ngtt mem:\t24 kB\ngfx0:\t1.5%\n";
  add("6", "/dev/dri/renderD129", old_amdgpu);
  add("7", "/dev/dri/renderD129", old_amdgpu);
  EXPECT_EQ(drm_bytes(folder), (3 << 20) + 100);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace frametap
