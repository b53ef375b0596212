// Divides a submission into batches, and puts the layer's own command buffers around each.
#pragma once

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

/// For vkQueueSubmit and vkQueueSubmit2.
void before_submit(HookedCall& call);
void after_submit(HookedCall& call);

}  // namespace frametap::recorder::vulkan
