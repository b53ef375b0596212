// The renderer's instance and devices. Options, given as `with NAME` before anything else:
//
//   1.0, 1.1        that version of Vulkan, in place of 1.3
//   two-queues      a second graphics queue
//   queue-flags     queues that are made with a flag
//   future          structures that no header has, in the chains
//   masks           device masks in its submissions
//   VK_...          a device extension
#include "renderer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "faults.h"
#include "future.h"

std::set<std::string> options;

namespace {

std::map<long, Gpu> gpus;
long current = 1;

std::uint32_t version() {
  return options.contains("1.0")   ? VK_API_VERSION_1_0
         : options.contains("1.1") ? VK_API_VERSION_1_1
                                   : VK_API_VERSION_1_3;
}

VkInstance create_instance() {
  std::array<VkExtensionProperties, 64> offered{};
  std::uint32_t count = offered.size();
  vkEnumerateInstanceExtensionProperties(nullptr, &count, offered.data());
  std::vector<const char*> names;
  for (const VkExtensionProperties& extension : offered) {
    const std::string_view name = extension.extensionName;
    if (name.ends_with("_surface") || name == "VK_KHR_display" || name.starts_with("VK_EXT_debug"))
      names.push_back(name.data());
  }
  const VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = version()};
  const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,   nullptr,     0, &app, 0, nullptr,
                                  static_cast<std::uint32_t>(names.size()), names.data()};
  VkInstance made = VK_NULL_HANDLE;
  if (!check(vkCreateInstance(&info, nullptr, &made))) std::exit(3);
  return made;
}

void open_device(Gpu& opened, const std::vector<VkDeviceQueueCreateInfo>& queues) {
  std::vector<const char*> names = {VK_KHR_SWAPCHAIN_EXTENSION_NAME};
  for (const std::string& option : options) {
    if (option.starts_with("VK_")) names.push_back(option.c_str());
  }
  // They are constant, so that a layer that writes to them crashes.
  static const VkPhysicalDeviceVulkan11Features of_1_1{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                                       .multiview = VK_TRUE};
  static const VkPhysicalDeviceVulkan12Features of_1_2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       const_cast<VkPhysicalDeviceVulkan11Features*>(&of_1_1)};
  static const VkPhysicalDeviceVulkan13Features of_1_3{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                       .pNext = const_cast<VkPhysicalDeviceVulkan12Features*>(&of_1_2),
                                                       .synchronization2 = VK_TRUE,
                                                       .dynamicRendering = VK_TRUE};
  const void* chain = version() == VK_API_VERSION_1_3 ? &of_1_3 : nullptr;
  const VkPhysicalDevicePresentIdFeaturesKHR ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
                                                 const_cast<void*>(chain), VK_TRUE};
  if (options.contains(VK_KHR_PRESENT_ID_EXTENSION_NAME)) chain = &ids;
  const Future future{.next = chain};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                options.contains("future") ? &future : chain,
                                0,
                                static_cast<std::uint32_t>(queues.size()),
                                queues.data(),
                                0,
                                nullptr,
                                static_cast<std::uint32_t>(names.size()),
                                names.data()};
  if (!check(vkCreateDevice(opened.physical, &info, nullptr, &opened.device))) std::exit(3);
}

void open(Gpu& opened) {
  std::array<VkPhysicalDevice, 2> all{};
  std::uint32_t count = all.size();
  vkEnumeratePhysicalDevices(instance(), &count, all.data());
  opened.physical = all.at(std::min<long>(current, count) - 1);
  std::array<VkQueueFamilyProperties, 3> families{};
  count = families.size();
  vkGetPhysicalDeviceQueueFamilyProperties(opened.physical, &count, families.data());

  const float priorities[] = {1, 1};
  const VkFlags flags = options.contains("queue-flags") ? VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT : 0;
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (std::uint32_t family = 0; family < count; ++family) {
    queues.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, flags, family,
                      family == 0 && options.contains("two-queues") ? 2U : 1U, priorities});
  }
  open_device(opened, queues);
  for (const VkDeviceQueueCreateInfo& made : queues) {
    for (std::uint32_t index = 0, family = made.queueFamilyIndex; index < made.queueCount; ++index) {
      Queue& queue = opened.queues.at(family == 0 ? index : family + 1);
      queue.family = family;
      const VkDeviceQueueInfo2 info{VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, flags, family, index};
      flags != 0 ? vkGetDeviceQueue2(opened.device, &info, &queue.handle)
                 : vkGetDeviceQueue(opened.device, family, index, &queue.handle);
    }
  }
  build_scene(opened);
}

void close_device() {
  Gpu& closed = gpu();
  vkDeviceWaitIdle(closed.device);
  close_windows();
  forget_recordings(closed);
  std::for_each(closed.clean_ups.rbegin(), closed.clean_ups.rend(), [](const auto& clean_up) { clean_up(); });
  vkDestroyDevice(closed.device, nullptr);
  gpus.erase(current);
}

void call_the_future() {
  const Future future;
  reinterpret_cast<void (*)(VkCommandBuffer, const Future*)>(vkGetDeviceProcAddr(gpu().device, "vkCmdFromTheFuture"))(
      commands(), &future);
  reinterpret_cast<void (*)(VkCommandBuffer, const Future*)>(vkGetInstanceProcAddr(instance(), "vkCmdFromTheFuture"))(
      commands(), &future);
  reinterpret_cast<void (*)(VkPhysicalDevice, const Future*)>(
      vkGetInstanceProcAddr(instance(), "vkGetPhysicalDeviceFuture"))(gpu().physical, &future);
}

}  // namespace

bool check(VkResult result) {
  if (result != VK_SUCCESS) std::printf("result %d\n", result);
  return result == VK_SUCCESS;
}

VkInstance instance() {
  static VkInstance made = create_instance();
  return made;
}

Gpu& gpu() {
  Gpu& chosen = gpus[current];
  if (chosen.device == VK_NULL_HANDLE) open(chosen);
  return chosen;
}

int main(int /*argc*/, char** argv) {
  Steps steps;
  steps.plain = {
      {"close", close_device},
      {"quit", [] { close_device(), vkDestroyInstance(instance(), nullptr); }},
      {"future-calls", call_the_future},
      {"driver-waits",
       [] {
         std::printf("%ld waits\n", reinterpret_cast<long (*)()>(vkGetDeviceProcAddr(gpu().device, "countOfWaits"))());
       }},
  };
  steps.with_number = {{"device", [](long n) { current = n, gpu(); }}};
  steps.with_text = {
      {"with", [](const std::string& name) { options.insert(name); }},
      {"has",
       [](const std::string& name) {
         std::puts(vkGetDeviceProcAddr(gpu().device, name.c_str()) != nullptr ? "yes" : "no");
       }},
  };
  for (const auto add : {add_submission_steps, add_command_steps, add_memory_steps, add_window_steps, add_fault_steps})
    add(steps);
  act_out(argv + 1, steps);
}
