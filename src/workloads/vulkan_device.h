// A Vulkan device with one graphics queue, and the window's surface if there is one. It lasts until the process ends.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <vector>

#include "system/shared_library.h"
#include "workloads/renderer.h"
#include "workloads/window.h"

namespace frametap::inline workloads {

class VulkanDevice {
 public:
  explicit VulkanDevice(const RendererChoice& choice);

  /// Null for a function of an extension that is not enabled.
  [[nodiscard]] PFN_vkVoidFunction find(const char* name) const { return find_of_device_(handle, name); }

  /// Prefers the GPU's own memory. `allowed` has a bit for each type.
  [[nodiscard]] std::uint32_t memory_type(std::uint32_t allowed) const;

  /// For a FIFO swapchain on the window, whose images can be cleared.
  [[nodiscard]] VkSwapchainCreateInfoKHR describe_swapchain() const;

  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  bool has_labels = false;

 private:
  void create_instance(const NativeWindow* window);
  void create_surface(const NativeWindow& window);
  void choose_family();

  PFN_vkGetInstanceProcAddr find_of_instance_ =
      SharedLibrary("libvulkan.so.1").find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  PFN_vkGetDeviceProcAddr find_of_device_ = nullptr;
  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice gpu_ = VK_NULL_HANDLE;
  VkSurfaceKHR surface_ = VK_NULL_HANDLE;
};

/// Throws Unable if memory has run out, and Error for any other failure.
void expect_success(VkResult result, const char* function);

/// The items that one of Vulkan's two-call functions lists.
template <class Item, class Function, class... Arguments>
std::vector<Item> list_with(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

}  // namespace frametap::inline workloads
