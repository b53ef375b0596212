// How many views each subpass has, since a timestamp in it takes a query for each.
#pragma once

#include <cstdint>

#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

void note_render_pass(const HookedCall& call);
void forget_render_pass(const HookedCall& call);
void forget_render_passes(const Device& device);

/// 1 without multiview.
std::uint8_t views_in(std::uint32_t view_mask);
std::uint8_t views_in(const Device& device, VkRenderPass pass, std::uint32_t subpass);

}  // namespace frametap::recorder::vulkan
