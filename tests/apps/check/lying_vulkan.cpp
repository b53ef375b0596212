// A Vulkan driver on top of the scripted one. A copy takes 20 us for each 64 KB. It has one GPU, or two with TWO_GPUS.
// The lies:
//
//   untimed             copies run after the last timestamp, while the app waits for its fence
//   growing             a buffer's size is larger each time that it is asked for
//   lost                the device is lost while it waits for the label "heavy"
//   crash, exit, hang   as that label begins
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lie.h"

namespace {

template <class Pointer>
Pointer scripted(const char* name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen("libscripted_vulkan.so", RTLD_NOW), "vk_icdGetInstanceProcAddr"));
  return reinterpret_cast<Pointer>(find(VK_NULL_HANDLE, name));
}

#define SCRIPTED(name) scripted<PFN_##name>(#name)

std::uint32_t owed_microseconds = 0;
bool is_lost = false;

VkResult list_gpus(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* out) {
  VkPhysicalDevice gpus[2];
  std::uint32_t all = 2;
  SCRIPTED(vkEnumeratePhysicalDevices)(instance, &all, gpus);
  *count = std::getenv("TWO_GPUS") != nullptr ? 2 : 1;
  if (out != nullptr) std::copy_n(gpus, *count, out);
  return VK_SUCCESS;
}

void copy(VkCommandBuffer buffer, VkBuffer /*from*/, VkBuffer /*to*/, std::uint32_t /*count*/,
          const VkBufferCopy* region) {
  const auto microseconds = static_cast<std::uint32_t>(20 * (region->size >> 16));
  if (lies("untimed")) owed_microseconds += microseconds;
  SCRIPTED(vkCmdDispatch)(buffer, lies("untimed") ? 0 : microseconds, 1, 1);
}

VkResult wait(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all, std::uint64_t timeout) {
  if (is_lost) return VK_ERROR_DEVICE_LOST;
  if (owed_microseconds > 0) usleep(std::exchange(owed_microseconds, 0));
  return SCRIPTED(vkWaitForFences)(device, count, fences, all, timeout);
}

void get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements* out) {
  static VkDeviceSize growth = 0;
  SCRIPTED(vkGetBufferMemoryRequirements)(device, buffer, out);
  if (lies("growing")) out->size += growth += 4096;
}

void begin_label(VkCommandBuffer /*buffer*/, const VkDebugUtilsLabelEXT* label) {
  if (std::string_view(label->pLabelName) == "heavy") break_down_if_asked(), is_lost = lies("lost");
}

void set_line_width(VkCommandBuffer /*buffer*/, float /*width*/) {}

PFN_vkVoidFunction find(void* /*handle*/, const char* name) {
  static const std::map<std::string_view, PFN_vkVoidFunction> own = {
      {"vkGetDeviceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(find)},
      {"vkEnumeratePhysicalDevices", reinterpret_cast<PFN_vkVoidFunction>(list_gpus)},
      {"vkCmdCopyBuffer", reinterpret_cast<PFN_vkVoidFunction>(copy)},
      {"vkWaitForFences", reinterpret_cast<PFN_vkVoidFunction>(wait)},
      {"vkGetBufferMemoryRequirements", reinterpret_cast<PFN_vkVoidFunction>(get_requirements)},
      {"vkCmdBeginDebugUtilsLabelEXT", reinterpret_cast<PFN_vkVoidFunction>(begin_label)},
      {"vkCmdSetLineWidth", reinterpret_cast<PFN_vkVoidFunction>(set_line_width)},
  };
  return own.contains(name) ? own.at(name) : scripted<PFN_vkVoidFunction>(name);
}

}  // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* pVersion) {
  *pVersion = std::min(*pVersion, 5U);
  return VK_SUCCESS;
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* pName) {
  return find(instance, pName);
}
