// The app's instances.
#pragma once

#include "recorder/core/strings.h"
#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

struct Instance {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr find_next;
  void** next;
  std::uint32_t api_version;
  /// By the app's own choice. Old loaders call a null pointer for these where only a layer has asked for them.
  bool has_extended_properties;
  bool is_validated;  ///< By a layer below this one.
  // These are looked up with the rest, since the loader answers later look-ups with the top of the chain.
  PFN_vkEnumerateDeviceExtensionProperties list_extensions;
  PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_time_domains[2];  ///< The EXT, then the KHR.
};

void before_create_instance(HookedCall& call);
void after_create_instance(HookedCall& call);
void before_destroy_instance(HookedCall& call);

/// The loader stands in for a driver that has no labels, and may offer those functions through the instance alone.
inline bool is_offered_by_instance(const char* function) { return find_text(function, "DebugUtils") != nullptr; }

inline bool is_listed(const char* const* names, std::uint32_t count, const char* name) {
  for (std::uint32_t i = 0; i < count; ++i) {
    if (compare(names[i], name) == 0) return true;
  }
  return false;
}

/// The loader's link to the next layer, in the chain of an instance's or a device's create info, or null.
template <class LayerInfo>
LayerInfo* find_link(const void* chain, VkStructureType type) {
  const LayerInfo* info = find_in_chain<LayerInfo>(chain, type);
  while (info != nullptr && info->function != VK_LAYER_LINK_INFO) info = find_in_chain<LayerInfo>(info->pNext, type);
  return const_cast<LayerInfo*>(info);
}

}  // namespace frametap::recorder::vulkan
