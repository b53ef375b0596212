// Tells the collector what code each pipeline has and how long it took to make, and what each render target is.
#pragma once

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

/// Both are for the hooks from create_module to destroy_framebuffer.
void before_object_call(const HookedCall& call);
void after_object_call(const HookedCall& call);

/// These two do nothing without --gpu shaders.
void tell_of_image(const Device& device, Word image, const VkImageCreateInfo& info);
void tell_of_swapchain(const Device& device, VkSwapchainKHR swapchain, const VkSwapchainCreateInfoKHR& info);

}  // namespace frametap::recorder::vulkan
