#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <set>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "devices/sighting.h"
#include "system/shared_library.h"

namespace frametap::inline devices {
namespace {

template <class T, class List>
std::vector<T> all_of(List list) {
  std::uint32_t count = 0;
  list(&count, nullptr);
  std::vector<T> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

Sighting::Type type_of(VkPhysicalDeviceType type) {
  using enum Sighting::Type;
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return discrete;
  if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return integrated;
  if (type == VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU) return in_virtual_machine;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? software : unknown;
}

#define FRAMETAP_FIND(name) reinterpret_cast<PFN_##name>(find_(instance_, #name))

class Instance {
 public:
  Instance() {
    if (find_ == nullptr) fail("the loader, libvulkan.so.1, is not installed");
    const VkApplicationInfo app{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "frametap", .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &app};
    if (FRAMETAP_FIND(vkCreateInstance)(&info, nullptr, &instance_) != VK_SUCCESS)
      fail("the loader finds no driver that works");
  }

  [[nodiscard]] std::vector<VkPhysicalDevice> gpus() const {
    return all_of<VkPhysicalDevice>(std::bind_front(FRAMETAP_FIND(vkEnumeratePhysicalDevices), instance_));
  }

  [[nodiscard]] Sighting describe(VkPhysicalDevice gpu) const {
    std::set<std::string> extensions;
    for (const auto& offered : all_of<VkExtensionProperties>(
             std::bind_front(FRAMETAP_FIND(vkEnumerateDeviceExtensionProperties), gpu, nullptr)))
      extensions.insert(text_of(offered.extensionName));
    VkPhysicalDeviceProperties basics{};
    FRAMETAP_FIND(vkGetPhysicalDeviceProperties)(gpu, &basics);
    Sighting seen{Sighting::Source::vulkan, type_of(basics.deviceType), Sighting::Has::no, basics.vendorID,
                  basics.deviceID};
    seen.name = text_of(basics.deviceName);
    seen.api_version = fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(basics.apiVersion),
                                   VK_API_VERSION_MINOR(basics.apiVersion), VK_API_VERSION_PATCH(basics.apiVersion));
    for (const auto& family : all_of<VkQueueFamilyProperties>(
             std::bind_front(FRAMETAP_FIND(vkGetPhysicalDeviceQueueFamilyProperties), gpu))) {
      if ((family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0 && family.timestampValidBits > 0)
        seen.timestamps = Sighting::Has::yes;
    }
    if (basics.apiVersion >= VK_API_VERSION_1_1) identify(gpu, extensions, seen);
    if (seen.type == Sighting::Type::discrete)
      measure(gpu, basics.apiVersion >= VK_API_VERSION_1_1 && extensions.contains(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME),
              seen);
    return seen;
  }

 private:
  template <class Properties>
  Properties get(VkPhysicalDevice gpu, VkStructureType type) const {
    Properties properties{type};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
    FRAMETAP_FIND(vkGetPhysicalDeviceProperties2)(gpu, &all);
    return properties;
  }

  void identify(VkPhysicalDevice gpu, const std::set<std::string>& extensions, Sighting& seen) const {
    seen.uuid =
        uuid_text(get<VkPhysicalDeviceIDProperties>(gpu, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES).deviceUUID);
    if (extensions.contains(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
      const auto driver =
          get<VkPhysicalDeviceDriverProperties>(gpu, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
      seen.driver = text_of(driver.driverName) + ' ' + text_of(driver.driverInfo);
    }
    if (extensions.contains(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
      const auto pci = get<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
          gpu, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
      seen.pci_address =
          fmt::format("{:04x}:{:02x}:{:02x}.{}", pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
    }
    if (extensions.contains(VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME)) {
      const auto drm = get<VkPhysicalDeviceDrmPropertiesEXT>(gpu, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT);
      if (drm.hasRender != VK_FALSE) seen.drm_node = fmt::format("renderD{}", drm.renderMinor);
    }
  }

  void measure(VkPhysicalDevice gpu, bool has_budget, Sighting& seen) const {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
    has_budget ? FRAMETAP_FIND(vkGetPhysicalDeviceMemoryProperties2)(gpu, &all)
               : FRAMETAP_FIND(vkGetPhysicalDeviceMemoryProperties)(gpu, &all.memoryProperties);
    // A second, small heap is a window onto the first with some drivers, and the rest of the memory with others.
    for (std::uint32_t index = 0; index < all.memoryProperties.memoryHeapCount; ++index) {
      const VkMemoryHeap& heap = all.memoryProperties.memoryHeaps[index];
      if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0 || static_cast<std::int64_t>(heap.size) <= seen.size)
        continue;
      seen.size = static_cast<std::int64_t>(heap.size);
      if (!has_budget) continue;
      // This process has nothing, so its budget is what the others have left.
      seen.free = static_cast<std::int64_t>(std::min(budget.heapBudget[index], heap.size));
      seen.used = seen.size - seen.free;
    }
  }

  PFN_vkGetInstanceProcAddr find_ =
      SharedLibrary("libvulkan.so.1").find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  VkInstance instance_ = VK_NULL_HANDLE;
};

}  // namespace

void probe_vulkan(const SeeGpu& see) {
  const Instance instance;
  int place = 0;
  for (VkPhysicalDevice gpu : instance.gpus()) {
    Sighting seen = instance.describe(gpu);
    seen.place = place++;
    see(seen);
  }
}

}  // namespace frametap::inline devices
