// The app's command pools and buffers, and the hooks of the commands that matter to their logs.
#pragma once

#include <atomic>

#include "recorder/core/handle_map.h"
#include "recorder/vulkan/command_log.h"
#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

struct CommandPool;

struct CommandBuffer {
  CommandBuffer(Device& device, VkCommandBuffer handle, CommandPool& its_pool, SpareBlocks& spares, bool secondary)
      : log(device, handle, spares), pool(its_pool), is_secondary(secondary) {}

  CommandLog log;
  CommandPool& pool;
  bool is_secondary;
  // Its neighbours in the pool.
  CommandBuffer* previous = nullptr;
  CommandBuffer* following = nullptr;

  VkRenderPass pass = VK_NULL_HANDLE;
  std::uint32_t subpass = 0;
  Word graphics_pipeline = 0, compute_pipeline = 0, ray_pipeline = 0;  ///< Only with --gpu shaders.
  std::atomic<bool> was_submitted = false;                             ///< Since it was recorded.
  wire::Ticks last_batch = 0;  ///< When the last batch that it wrote timestamps in was issued.
};

[[gnu::visibility("hidden")]] extern HandleMap<CommandBuffer, 12> command_buffers;

[[gnu::always_inline]] inline bool awaits_action(const Device* device, Word handle) {
  const CommandBuffer* buffer = command_buffers.find(device, handle);
  return buffer != nullptr && buffer->log.awaits_action();
}

/// For the calls that make, reset and free pools and buffers.
void before_buffer_call(HookedCall& call);
void after_buffer_call(HookedCall& call);
void forget_command_buffers(const Device& device);
/// For vkBeginCommandBuffer.
void begin_buffer(Device& device, CommandBuffer& buffer, const VkCommandBufferBeginInfo& info);

/// For that, and the commands that follow it.
void before_command(HookedCall& call);
void after_command(HookedCall& call);

}  // namespace frametap::recorder::vulkan
