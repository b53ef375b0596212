#include "workloads/vulkan_device.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include "base/text.h"

namespace frametap::inline workloads {

#define FRAMETAP_OF_INSTANCE(name) reinterpret_cast<PFN_##name>(find_of_instance_(instance_, #name))

void expect_success(VkResult result, const char* function) {
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY)
    throw Unable(fmt::format("{} ran out of memory", function));
  if (result == VK_ERROR_OUT_OF_DATE_KHR) throw Unable("the window was resized");
  if (result == VK_ERROR_DEVICE_LOST) fail("{} lost the device", function);
  if (result < 0) fail("{} returned {}", function, static_cast<int>(result));
}

VulkanDevice::VulkanDevice(const RendererChoice& choice) {
  if (find_of_instance_ == nullptr) throw Unable("libvulkan.so.1 is not installed");
  const std::optional<NativeWindow> window = choice.has_window ? std::optional(open_window()) : std::nullopt;
  create_instance(window ? &*window : nullptr);
  const auto gpus = list_with<VkPhysicalDevice>(FRAMETAP_OF_INSTANCE(vkEnumeratePhysicalDevices), instance_);
  if (choice.place >= std::ssize(gpus)) fail("Vulkan no longer lists the GPU");
  gpu_ = gpus[choice.place];
  if (window) create_surface(*window);
  choose_family();

  const float priority = 1;
  const char* swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
  const VkDeviceQueueCreateInfo one_queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &one_queue,
                                .enabledExtensionCount = window ? 1U : 0U,
                                .ppEnabledExtensionNames = &swapchain};
  expect_success(FRAMETAP_OF_INSTANCE(vkCreateDevice)(gpu_, &info, nullptr, &handle), "vkCreateDevice");
  find_of_device_ = FRAMETAP_OF_INSTANCE(vkGetDeviceProcAddr);
  reinterpret_cast<PFN_vkGetDeviceQueue>(find("vkGetDeviceQueue"))(handle, family, 0, &queue);
}

void VulkanDevice::create_instance(const NativeWindow* window) {
  const auto offered =
      list_with<VkExtensionProperties>(FRAMETAP_OF_INSTANCE(vkEnumerateInstanceExtensionProperties), nullptr);
  std::vector<const char*> names;
  const auto enable = [&](const char* name) {
    const bool is_offered = std::ranges::any_of(
        offered, [name](const VkExtensionProperties& each) { return text_of(each.extensionName) == name; });
    if (is_offered) names.push_back(name);
    return is_offered;
  };
  has_labels = enable(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  if (window != nullptr &&
      !(enable("VK_KHR_surface") && enable(window->is_wayland ? "VK_KHR_wayland_surface" : "VK_KHR_xlib_surface")))
    throw Unable("the driver cannot draw to this display");
  const VkApplicationInfo app{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "frametap", .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &app,
                                  .enabledExtensionCount = static_cast<std::uint32_t>(names.size()),
                                  .ppEnabledExtensionNames = names.data()};
  expect_success(FRAMETAP_OF_INSTANCE(vkCreateInstance)(&info, nullptr, &instance_), "vkCreateInstance");
}

void VulkanDevice::create_surface(const NativeWindow& window) {
  // The structures for Xlib and for Wayland have the same layout, and their headers would bring in Xlib's.
  struct SurfaceInfo {
    VkStructureType type;
    const void* next;
    VkFlags flags;
    void* display;
    std::uintptr_t window;
  };
  const SurfaceInfo info{window.is_wayland ? VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR
                                           : VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR,
                         nullptr, 0, window.display, window.handle};
  const char* name = window.is_wayland ? "vkCreateWaylandSurfaceKHR" : "vkCreateXlibSurfaceKHR";
  const auto create = reinterpret_cast<VkResult (*)(VkInstance, const SurfaceInfo*, const void*, VkSurfaceKHR*)>(
      find_of_instance_(instance_, name));
  expect_success(create(instance_, &info, nullptr, &surface_), name);
}

void VulkanDevice::choose_family() {
  const auto families =
      list_with<VkQueueFamilyProperties>(FRAMETAP_OF_INSTANCE(vkGetPhysicalDeviceQueueFamilyProperties), gpu_);
  for (family = 0; family < families.size(); ++family) {
    if ((families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0) continue;
    if (surface_ == VK_NULL_HANDLE) return;
    VkBool32 presents = VK_FALSE;
    FRAMETAP_OF_INSTANCE(vkGetPhysicalDeviceSurfaceSupportKHR)(gpu_, family, surface_, &presents);
    if (presents != VK_FALSE) return;
  }
  throw Unable(surface_ != VK_NULL_HANDLE ? "this GPU cannot draw to the display" : "this GPU has no graphics queue");
}

std::uint32_t VulkanDevice::memory_type(std::uint32_t allowed) const {
  VkPhysicalDeviceMemoryProperties memory{};
  FRAMETAP_OF_INSTANCE(vkGetPhysicalDeviceMemoryProperties)(gpu_, &memory);
  for (const VkFlags wanted : {VkFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}, VkFlags{0}}) {
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
  }
  fail("the driver has no type of memory for a buffer");
}

VkSwapchainCreateInfoKHR VulkanDevice::describe_swapchain() const {
  VkSurfaceCapabilitiesKHR limits{};
  FRAMETAP_OF_INSTANCE(vkGetPhysicalDeviceSurfaceCapabilitiesKHR)(gpu_, surface_, &limits);
  const auto formats =
      list_with<VkSurfaceFormatKHR>(FRAMETAP_OF_INSTANCE(vkGetPhysicalDeviceSurfaceFormatsKHR), gpu_, surface_);
  if (formats.empty() || (limits.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0)
    throw Unable("the window's images cannot be cleared");
  const bool is_any_size = limits.currentExtent.width == UINT32_MAX;
  const VkFlags first_alpha = limits.supportedCompositeAlpha & -limits.supportedCompositeAlpha;
  return {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
          .surface = surface_,
          .minImageCount = limits.minImageCount,
          .imageFormat = formats[0].format,
          .imageColorSpace = formats[0].colorSpace,
          .imageExtent = is_any_size ? VkExtent2D{NativeWindow::side, NativeWindow::side} : limits.currentExtent,
          .imageArrayLayers = 1,
          .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
          .preTransform = limits.currentTransform,
          .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(first_alpha),
          .presentMode = VK_PRESENT_MODE_FIFO_KHR,
          .clipped = VK_TRUE};
}

}  // namespace frametap::inline workloads
