// The floor as a Vulkan layer. It serves one device only, and so has nothing to look up.
#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include <string_view>

#include "floor.h"

namespace {

PFN_vkGetInstanceProcAddr next_for_instance = nullptr;
PFN_vkGetDeviceProcAddr next_for_device = nullptr;
VkInstance the_instance = VK_NULL_HANDLE;

template <int Id, class Function>
struct Wrapper;

template <int Id, class... Arguments>
struct Wrapper<Id, void (*)(Arguments...)> {
  static inline void (*real)(Arguments...) = nullptr;

  static PFN_vkVoidFunction around(PFN_vkVoidFunction next) {
    real = reinterpret_cast<decltype(real)>(next);
    return reinterpret_cast<PFN_vkVoidFunction>(+[](Arguments... arguments) { time_call(Id, real, arguments...); });
  }
};

/// Takes the link to the next layer out of a create info's chain.
template <class Info>
auto take_link(const void* chain, VkStructureType type) {
  auto* info = static_cast<Info*>(const_cast<void*>(chain));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
    info = const_cast<Info*>(static_cast<const Info*>(info->pNext));
  const auto link = *info->u.pLayerInfo;
  info->u.pLayerInfo = link.pNext;
  return link;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* out) {
  next_for_instance = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                          .pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(next_for_instance(nullptr, "vkCreateInstance"))(info, allocator, out);
  the_instance = *out;
  return result;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkDevice* out) {
  next_for_device = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
                        .pfnNextGetDeviceProcAddr;
  return reinterpret_cast<PFN_vkCreateDevice>(next_for_instance(the_instance, "vkCreateDevice"))(gpu, info, allocator,
                                                                                                 out);
}

}  // namespace

extern "C" PFN_vkVoidFunction floorGetDeviceProcAddr(VkDevice device, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(floorGetDeviceProcAddr);
  const PFN_vkVoidFunction next = next_for_device(device, text);
  if (name == "vkCmdSetScissor") return Wrapper<1, PFN_vkCmdSetScissor>::around(next);
  if (name == "vkCmdSetLineWidth") return Wrapper<2, PFN_vkCmdSetLineWidth>::around(next);
  if (name == "vkCmdSetStencilReference") return Wrapper<3, PFN_vkCmdSetStencilReference>::around(next);
  return name == "vkCmdDraw" ? Wrapper<4, PFN_vkCmdDraw>::around(next) : next;
}

extern "C" PFN_vkVoidFunction floorGetInstanceProcAddr(VkInstance instance, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(floorGetInstanceProcAddr);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  return next_for_instance(instance, text);
}
