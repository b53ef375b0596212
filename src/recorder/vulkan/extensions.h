// The extensions that the layer switches on for its own use. The app cannot look their functions up.
#pragma once

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

struct Wishes {
  bool read_clock;
  bool reset_on_host;
  bool time_display;
};

struct Abilities {
  const char* read_clock;     ///< The name of vkGetCalibratedTimestamps, or null.
  const char* reset_on_host;  ///< That of vkResetQueryPool, or null.
  bool name_driver;
  bool tell_memory_use;
  bool display_timing;
  bool app_has_display_timing;  ///< Then the results are the app's to read.
  bool present_wait;
  bool app_has_present_ids;  ///< Then the numbers are the app's to choose.
  /// The functions of the extensions that were added.
  const char* hidden[5];
};

/// Before vkCreateDevice, whose create info it replaces.
Abilities add_extensions(HookedCall& call, const VkPhysicalDeviceProperties& properties, Wishes wishes);

bool is_present_wait_forced();
bool is_hidden(const Device& device, const char* function);

/// vkGetPhysicalDeviceProperties2, for one structure.
void get_properties(const Instance& instance, VkPhysicalDevice gpu, void* structure);

}  // namespace frametap::recorder::vulkan
