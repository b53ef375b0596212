// Writes one of the layer's timestamps.
#pragma once

#include "recorder/vulkan/device.h"

namespace frametap::recorder::vulkan {

/// At the bottom of the pipe, it comes after all earlier work and after the semaphores that its submission waits for,
/// and holds none of the later work back.
inline void write_timestamp(const Device& device, VkCommandBuffer buffer, VkQueryPool pool, std::uint32_t query) {
  FRAMETAP_NEXT(device, vkCmdWriteTimestamp)(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

/// Lavapipe leaves a timestamp to its drawing threads, which take it with the draws that follow, or while a dispatch
/// keeps the CPUs busy. A second one sends the first on its way, and a barrier that orders nothing makes it wait for
/// that.
inline void hasten_timestamp(const Device& device, VkCommandBuffer buffer, VkQueryPool pool, std::uint32_t spare_query,
                             bool is_in_pass) {
  if (!is_in_pass) {
    FRAMETAP_NEXT(device, vkCmdPipelineBarrier)
    (buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, nullptr, 0, nullptr, 0,
     nullptr);
  }
  write_timestamp(device, buffer, pool, spare_query);
}

}  // namespace frametap::recorder::vulkan
