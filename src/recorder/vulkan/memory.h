// Tells the collector of the app's device memory, and of the images and buffers that are bound to it.
#pragma once

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

/// Ends are told before the call, since another thread may be given the handle as soon as it is free.
void before_memory_call(const HookedCall& call);
void after_memory_call(const HookedCall& call);
void forget_memory(const Device& device);

}  // namespace frametap::recorder::vulkan
