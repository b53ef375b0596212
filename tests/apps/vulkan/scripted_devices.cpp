// The scripted driver's instance and devices, and the objects that do nothing.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "future.h"
#include "scripted_vulkan.h"

namespace scripted {

std::mutex& world = *new std::mutex;
std::condition_variable& world_changed = *new std::condition_variable;

Time now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }
void sleep_until(Time time) {
  static const bool spins = setting("GPU_SPIN", 0) != 0;
  static const bool yields = setting("GPU_YIELD", 0) != 0;
  while ((spins || yields) && now() < time) {
    if (yields) std::this_thread::yield();
  }
  std::this_thread::sleep_for(std::chrono::nanoseconds(time - now()));
}

std::string text_setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

double setting(const char* name, double otherwise) {
  const std::string value = text_setting(name);
  return value.empty() ? otherwise : std::stod(value);
}

void require(bool condition, const char* violation) {
  if (!condition) std::printf("violation: %s\n", violation);
}

namespace {

const Time power_on = now();
VkPhysicalDevice_T gpus[2] = {{.number = 0}, {.number = 1}};

int bits_of(std::uint32_t family) {
  static const double bits[] = {setting("GPU_BITS", 64), setting("GPU_COMPUTE_BITS", setting("GPU_BITS", 64)),
                                setting("GPU_TRANSFER_BITS", setting("GPU_BITS", 64))};
  return static_cast<int>(bits[family]);
}

template <class T>
VkResult list(const std::vector<T>& all, std::uint32_t* count, T* out) {
  *count = out != nullptr ? std::min<std::size_t>(*count, all.size()) : all.size();
  if (out != nullptr) std::copy_n(all.begin(), *count, out);
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult list_extensions(const std::string& names, std::uint32_t* count, VkExtensionProperties* out) {
  std::vector<VkExtensionProperties> all;
  std::istringstream words(names);
  for (std::string name; words >> name;) name.copy(all.emplace_back().extensionName, VK_MAX_EXTENSION_NAME_SIZE);
  return list(all, count, out);
}

void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties* out) {
  *out = {VK_MAKE_API_VERSION(0, 1, static_cast<int>(setting("GPU_API", 3)), 0)};
  (text_setting("GPU_RENDERER", "scripted") + (gpu->number == 0 ? " one" : " two")).copy(out->deviceName, 255);
  out->vendorID = static_cast<std::uint32_t>(setting("GPU_VENDOR"));
  out->limits.timestampPeriod = static_cast<float>(setting("GPU_PERIOD", 1));
}

void get_features(VkPhysicalDevice /*gpu*/, VkPhysicalDeviceFeatures2* all) {
  for (const int type : {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
                         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR}) {
    if (const auto* found = find_in_chain<VkPhysicalDevicePresentIdFeaturesKHR>(all->pNext, type))
      const_cast<VkPhysicalDevicePresentIdFeaturesKHR*>(found)->presentId = VK_TRUE;
  }
}

const VkPhysicalDeviceMemoryProperties memory_properties{
    2,
    {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
     {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1}},
    2,
    {{1 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {1 << 30}}};

void get_memory_budget(VkPhysicalDevice /*gpu*/, VkPhysicalDeviceMemoryProperties2* all) {
  all->memoryProperties = memory_properties;
  if (all->pNext != nullptr)
    static_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(all->pNext)->heapUsage[0] = 77 << 20;
}

void enable_features(VkDevice device, const void* chain) {
  const std::map<int, const char*> single = {
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, "hostQueryReset"},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, "presentId"},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, "presentWait"}};
  for (const auto& [type, name] : single) {
    const auto* found = find_in_chain<VkPhysicalDevicePresentIdFeaturesKHR>(chain, type);
    if (found != nullptr && found->presentId != VK_FALSE) device->enabled.insert(name);
    require(found == nullptr || find_in_chain<void>(found->pNext, type) == nullptr, "a structure twice in a chain");
  }
  if (const auto* of_version = find_in_chain<VkPhysicalDeviceVulkan12Features>(
          chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) {
    require(!device->enabled.contains("hostQueryReset"), "two structures for one feature");
    if (of_version->hostQueryReset != VK_FALSE) device->enabled.insert("hostQueryReset");
  }
  if (const auto* future = find_in_chain<Future>(chain, Future::type)) future->show("device");
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info, const void* /*allocator*/, VkDevice* out) {
  VkDevice device = *out = new VkDevice_T{.number = gpu->number};
  device->enabled = {info->ppEnabledExtensionNames, info->ppEnabledExtensionNames + info->enabledExtensionCount};
  require(device->enabled.size() == info->enabledExtensionCount, "an extension twice");
  enable_features(device, info->pNext);
  for (std::uint32_t i = 0; i < info->queueCreateInfoCount; ++i) {
    const VkDeviceQueueCreateInfo& family = info->pQueueCreateInfos[i];
    for (std::uint32_t index = 0; index < family.queueCount; ++index) {
      VkQueue_T& queue = device->queues[{family.queueFamilyIndex, index}];
      queue = {.device = device, .family = family.queueFamilyIndex, .flags = family.flags};
      queue.start();
    }
  }
  return VK_SUCCESS;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* /*allocator*/) {
  for (auto& [place, queue] : device->queues) queue.stop();
  require(device->objects == 0, "objects outlive their device");
  delete device;
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* /*allocator*/,
                         VkDeviceMemory* out) {
  static std::atomic<int> left = static_cast<int>(setting("GPU_ALLOCATIONS", 1e6));
  if (left-- <= 0) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  ++device->objects;
  // Memory is not zeroed.
  *out = static_cast<VkDeviceMemory>(std::memset(std::malloc(info->allocationSize), 0xA5, info->allocationSize));
  return VK_SUCCESS;
}

const auto create_nothing = [](auto, auto, auto, auto* out) {
  *out = reinterpret_cast<std::remove_pointer_t<decltype(out)>>(new char);
  return VK_SUCCESS;
};
const auto create_pipeline = [](auto device, auto, auto, auto info, auto allocator, auto* out) {
  return create_nothing(device, info, allocator, out);
};

void do_nothing() {}
VkResult succeed() { return VK_SUCCESS; }

PFN_vkVoidFunction find(const char* name);

Functions all_functions() {
  Functions all = {
      SCRIPTED(vkGetDeviceProcAddr,
               [](auto, auto name) {
                 require(!std::string_view(name).starts_with("vkGetPhysicalDevice"),
                         "a device that is asked for an instance's function");
                 return find(name);
               }),
      SCRIPTED(
          vkCreateInstance,
          [](auto, auto, auto out) { return *out = reinterpret_cast<VkInstance>(new VkPhysicalDevice_T), VK_SUCCESS; }),
      SCRIPTED(vkEnumerateInstanceVersion, [](auto out) { return *out = VK_API_VERSION_1_3, VK_SUCCESS; }),
      SCRIPTED(vkEnumerateInstanceExtensionProperties,
               [](auto, auto count, auto out) {
                 return list_extensions(
                     "VK_KHR_surface VK_KHR_display VK_EXT_headless_surface VK_KHR_xlib_surface VK_KHR_xcb_surface "
                     "VK_KHR_wayland_surface VK_KHR_get_physical_device_properties2",
                     count, out);
               }),
      SCRIPTED(vkEnumerateDeviceExtensionProperties,
               [](auto, auto, auto count, auto out) {
                 return list_extensions(
                     "VK_KHR_swapchain " +
                         text_setting("GPU_EXTENSIONS", "VK_EXT_calibrated_timestamps VK_EXT_debug_marker"),
                     count, out);
               }),
      SCRIPTED(vkEnumeratePhysicalDevices,
               [](auto, auto count, auto out) {
                 return list<VkPhysicalDevice>({gpus, gpus + 1}, count, out);
               }),
      SCRIPTED(vkGetPhysicalDeviceProperties, get_properties),
      SCRIPTED(vkGetPhysicalDeviceProperties2, [](auto gpu, auto out) { get_properties(gpu, &out->properties); }),
      SCRIPTED(vkGetPhysicalDeviceFeatures2, get_features),
      SCRIPTED(vkGetPhysicalDeviceFeatures2KHR, get_features),
      SCRIPTED(vkGetPhysicalDeviceQueueFamilyProperties,
               [](auto, auto count, auto out) {
                 const auto family = [](std::uint32_t number, VkFlags flags) {
                   return VkQueueFamilyProperties{flags | VK_QUEUE_TRANSFER_BIT, number == 0 ? 2U : 1U,
                                                  static_cast<std::uint32_t>(bits_of(number))};
                 };
                 list<VkQueueFamilyProperties>({family(0, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT),
                                                family(1, VK_QUEUE_COMPUTE_BIT), family(2, 0)},
                                               count, out);
               }),
      SCRIPTED(vkGetPhysicalDeviceMemoryProperties, [](auto, auto out) { *out = memory_properties; }),
      SCRIPTED(vkGetPhysicalDeviceMemoryProperties2, get_memory_budget),
      SCRIPTED(
          vkGetPhysicalDeviceCalibrateableTimeDomainsEXT,
          [](auto, auto count, auto out) { return list<VkTimeDomainEXT>({VK_TIME_DOMAIN_DEVICE_EXT}, count, out); }),
      SCRIPTED(vkGetCalibratedTimestampsEXT,
               [](auto device, auto, auto, auto out, auto) {
                 require(device->enabled.contains("VK_EXT_calibrated_timestamps"), "calibration without its extension");
                 return *out = device->counter_at(now()), VK_SUCCESS;
               }),
      SCRIPTED(vkCreateDevice,
               [](auto gpu, auto info, auto allocator, auto out) { return create_device(gpu, info, allocator, out); }),
      SCRIPTED(vkDestroyDevice, destroy_device),
      SCRIPTED(vkAllocateMemory, allocate_memory),
      SCRIPTED(vkFreeMemory,
               [](auto device, auto memory, auto) { device->objects -= memory != nullptr ? 1 : 0, std::free(memory); }),
      SCRIPTED(vkMapMemory, [](auto, auto memory, auto, auto, auto, auto out) { return *out = memory, VK_SUCCESS; }),
      SCRIPTED(vkCreateBuffer,
               [](auto device, auto info, auto, auto out) {
                 return ++device->objects, *out = new VkBuffer_T{info->size}, VK_SUCCESS;
               }),
      SCRIPTED(vkDestroyBuffer, [](auto device, auto buffer, auto) { --device->objects, delete buffer; }),
      SCRIPTED(vkGetBufferMemoryRequirements,
               [](auto, auto buffer, auto out) {
                 *out = {buffer->size, 16, 3};
               }),
      SCRIPTED(vkGetImageMemoryRequirements,
               [](auto, auto, auto out) {
                 *out = {16, 16, 3};
               }),
      SCRIPTED(vkBindBufferMemory, [](auto, auto buffer, auto memory,
                                      auto) { return buffer->bytes = reinterpret_cast<char*>(memory), VK_SUCCESS; }),
      SCRIPTED(vkCreateImage, create_nothing),
      SCRIPTED(vkCreateImageView, create_nothing),
      SCRIPTED(vkCreateFramebuffer, create_nothing),
      SCRIPTED(vkCreateShaderModule, create_nothing),
      SCRIPTED(vkCreatePipelineLayout, create_nothing),
      SCRIPTED(vkCreateGraphicsPipelines, create_pipeline),
      SCRIPTED(vkCreateComputePipelines, create_pipeline),
      {"vkCmdFromTheFuture",
       reinterpret_cast<PFN_vkVoidFunction>(+[](VkCommandBuffer, const Future* future) { future->show("command"); })},
      {"vkGetPhysicalDeviceFuture",
       reinterpret_cast<PFN_vkVoidFunction>(+[](VkPhysicalDevice, const Future* future) { future->show("GPU"); })},
      {"vkBindBufferMemory2", reinterpret_cast<PFN_vkVoidFunction>(succeed)},
      {"vkBindImageMemory", reinterpret_cast<PFN_vkVoidFunction>(succeed)},
  };
  std::istringstream idle(
      "vkDestroyInstance vkDestroySurfaceKHR vkGetPhysicalDeviceFeatures vkGetPhysicalDeviceFormatProperties "
      "vkGetPhysicalDeviceImageFormatProperties "
      "vkGetPhysicalDeviceSparseImageFormatProperties vkDestroyImage vkDestroyImageView vkDestroyFramebuffer "
      "vkDestroyShaderModule "
      "vkDestroyPipelineLayout vkDestroyPipeline vkDestroyRenderPass vkCmdBindPipeline vkCmdDebugMarkerBeginEXT "
      "vkCmdDebugMarkerEndEXT "
      "vkCmdSetLineWidth vkCmdSetScissor vkCmdPushConstants");
  for (std::string name; idle >> name;) all[name] = do_nothing;
  for (const std::string kind : {"XlibSurfaceKHR", "DisplayPlaneSurfaceKHR", "HeadlessSurfaceEXT"})
    all["vkCreate" + kind] = all["vkCreateImage"];
  for (const auto part : {command_functions, queue_functions, display_functions}) all.merge(part());
  return all;
}

PFN_vkVoidFunction find(const char* name) {
  static const Functions all = all_functions();
  static void* const more =
      text_setting("GPU_MORE").empty() ? nullptr : dlopen(text_setting("GPU_MORE").c_str(), RTLD_NOW);
  if (void* found = more != nullptr ? dlsym(more, name) : nullptr) return reinterpret_cast<PFN_vkVoidFunction>(found);
  return all.contains(name) ? all.at(name) : nullptr;
}

}  // namespace
}  // namespace scripted

int VkQueue_T::timestamp_bits() const { return scripted::bits_of(family); }

std::uint64_t VkDevice_T::counter_at(scripted::Time time) const {
  static const double units_a_nanosecond = scripted::setting("GPU_RATE", 1) / scripted::setting("GPU_PERIOD", 1);
  static const auto offset = static_cast<std::uint64_t>(scripted::setting("GPU_OFFSET", 1e6));
  // The two GPUs' clocks have nothing to do with each other.
  return offset + std::uint64_t{7'777'777'777} * number +
         std::llround(static_cast<double>(time - scripted::power_on) * units_a_nanosecond);
}

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* pVersion) {
  *pVersion = std::min(*pVersion, 5U);
  return VK_SUCCESS;
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance /*instance*/, const char* pName) {
  return scripted::find(pName);
}

extern "C" PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance /*instance*/, const char* pName) {
  return std::string_view(pName).starts_with("vkGetPhysicalDevice") ? scripted::find(pName) : nullptr;
}
