// Ends the frames of vkQueuePresentKHR, and asks the best source there is when they are shown.
#pragma once

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

void before_present(HookedCall& call);
/// The first surface whose frame the call has ended.
std::optional<std::uint64_t> first_presented(const HookedCall& call);
void after_present(HookedCall& call);

/// For the app's vkGetPastPresentationTimingGOOGLE.
void after_past_presents(const HookedCall& call);

}  // namespace frametap::recorder::vulkan
