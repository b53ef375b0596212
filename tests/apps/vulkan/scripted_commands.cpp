// The scripted driver's command buffers and queries.
#include <algorithm>
#include <bit>
#include <cstring>
#include <list>

#include "scripted_vulkan.h"

struct VkCommandPool_T {
  std::list<VkCommandBuffer_T> buffers;
};

struct VkRenderPass_T {
  std::uint32_t view_mask;
};

struct VkQueryPool_T {
  struct Query {
    bool is_reset = false;
    scripted::Time written = scripted::never;
    std::uint64_t value = 0;
  };
  std::vector<Query> queries;
};

namespace scripted {
namespace {

using Query = VkQueryPool_T::Query;

enum Place { anywhere, outside_passes, on_queues_that_compute };

/// Nothing of the kind may come between a suspended render pass and its resumption.
void add_action(VkCommandBuffer buffer, Place place, const std::function<void(Execution&)>& action) {
  buffer->commands.emplace_back([place, action](Execution& gpu) {
    require(!gpu.is_suspended, "a command in a suspended render pass");
    require(!gpu.takes_only_secondaries, "a command in a subpass of secondary buffers");
    require(place == anywhere || gpu.views == 0, "a command that may not be in a render pass");
    require(place != on_queues_that_compute || gpu.queue->family != 2, "a query command on a transfer queue");
    action(gpu);
  });
}

void add_work(VkCommandBuffer buffer, std::uint64_t microseconds) {
  add_action(buffer, anywhere, [microseconds](Execution& gpu) { gpu.time += static_cast<Time>(microseconds) * 1000; });
}

void write_timestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits /*stage*/, VkQueryPool pool, std::uint32_t first) {
  static const std::string views = text_setting("GPU_VIEWS", "first");
  add_action(buffer, anywhere, [pool, first](Execution& gpu) {
    const int bits = gpu.queue->timestamp_bits();
    require(bits > 0, "a timestamp on a queue that has none");
    const auto value_at = [bits, device = gpu.queue->device](Time time) {
      return device->counter_at(time) & (bits < 64 ? (std::uint64_t{1} << bits) - 1 : UINT64_MAX);
    };
    const std::lock_guard lock(world);
    for (std::uint32_t view = 0; view < std::max(gpu.views, 1U); ++view) {
      Query& query = pool->queries.at(first + view);
      require(query.is_reset, "a query that was not reset");
      query = {false, gpu.time, view == 0 || views == "same" ? value_at(gpu.time) : 0};
      if (view == 0 || views != "in turn") continue;
      gpu.later_views.emplace_back(
          [&query, value_at, view](Time length) { query.value = value_at(query.written + view * length); });
    }
  });
}

void reset_queries(VkQueryPool pool, std::uint32_t first, std::uint32_t count) {
  const std::lock_guard lock(world);
  for (std::uint32_t i = 0; i < count; ++i) pool->queries.at(first + i) = {true};
}

VkResult get_results(VkQueryPool pool, std::uint32_t first, std::uint32_t count, char* out, VkDeviceSize stride,
                     VkFlags flags) {
  const std::lock_guard lock(world);
  VkResult result = VK_SUCCESS;
  for (std::uint32_t i = 0; i < count; ++i, out += stride) {
    const Query& query = pool->queries.at(first + i);
    const std::uint64_t is_available = query.written <= now() ? 1 : 0;
    require(is_available != 0 || (flags & VK_QUERY_RESULT_WAIT_BIT) == 0, "a wait for a query that has not come");
    if (is_available != 0) std::memcpy(out, &query.value, 8);
    if (is_available == 0) result = VK_NOT_READY;
    if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) std::memcpy(out + 8, &is_available, 8);
  }
  return result;
}

void begin_pass(VkCommandBuffer buffer, std::uint32_t view_mask, bool takes_secondaries, VkFlags flags) {
  buffer->commands.emplace_back([=](Execution& gpu) {
    require(gpu.is_suspended == ((flags & VK_RENDERING_RESUMING_BIT) != 0), "a render pass that is not resumed");
    gpu.is_suspended = false;
    gpu.views = std::max(std::popcount(view_mask), 1);
    gpu.pass_start = gpu.time;
    gpu.takes_only_secondaries = takes_secondaries;
  });
}

thread_local bool suspends = false;

void end_pass(VkCommandBuffer buffer) {
  static const bool draws_in_turn = text_setting("GPU_VIEWS") == "in turn";
  buffer->commands.emplace_back([is_suspended = std::exchange(suspends, false)](Execution& gpu) {
    const Time length = gpu.time - gpu.pass_start;
    if (draws_in_turn) gpu.time += (gpu.views - 1) * length;
    for (const auto& finish : std::exchange(gpu.later_views, {})) finish(length);
    gpu = {.queue = gpu.queue, .time = gpu.time, .is_suspended = is_suspended};
  });
}

void execute(VkCommandBuffer buffer, std::uint32_t count, const VkCommandBuffer* secondaries) {
  require(count > 0, "no buffers to execute");
  buffer->commands.emplace_back([all = std::vector(secondaries, secondaries + count)](Execution& gpu) {
    const bool took_only_secondaries = std::exchange(gpu.takes_only_secondaries, false);
    for (VkCommandBuffer secondary : all) {
      for (const auto& command : secondary->commands) command(gpu);
    }
    gpu.takes_only_secondaries = took_only_secondaries;
  });
}

VkResult reset(VkCommandBuffer buffer) {
  require(buffer->pending == 0, "a command buffer that is changed while pending");
  buffer->commands.clear();
  return VK_SUCCESS;
}

VkResult reset_pool(VkCommandPool pool) {
  for (VkCommandBuffer_T& buffer : pool->buffers) reset(&buffer);
  return VK_SUCCESS;
}

const auto reset_on_host = [](VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count) {
  require(device->enabled.contains("hostQueryReset"), "a reset on the host without its feature");
  reset_queries(pool, first, count);
};

}  // namespace

Functions command_functions() {
  return {
      SCRIPTED(vkCreateCommandPool, [](auto device, auto, auto,
                                       auto out) { return ++device->objects, *out = new VkCommandPool_T, VK_SUCCESS; }),
      SCRIPTED(vkResetCommandPool, [](auto, auto pool, auto) { return reset_pool(pool); }),
      SCRIPTED(vkDestroyCommandPool,
               [](auto device, auto pool, auto) {
                 if (!device->is_lost) reset_pool(pool);
                 --device->objects, delete pool;
               }),
      SCRIPTED(vkAllocateCommandBuffers,
               [](auto, auto info, auto out) {
                 std::generate_n(out, info->commandBufferCount,
                                 [&] { return &info->commandPool->buffers.emplace_back(); });
                 return VK_SUCCESS;
               }),
      SCRIPTED(vkFreeCommandBuffers,
               [](auto, auto pool, auto, auto buffers) {
                 reset(*buffers), pool->buffers.remove_if([&](const auto& buffer) { return &buffer == *buffers; });
               }),
      SCRIPTED(vkBeginCommandBuffer,
               [](auto buffer, auto info) {
                 buffer->is_simultaneous = (info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
                 return reset(buffer);
               }),
      SCRIPTED(vkEndCommandBuffer, [](auto) { return VK_SUCCESS; }),
      SCRIPTED(vkCreateQueryPool,
               [](auto device, auto info, auto, auto out) {
                 static std::atomic<int> left = static_cast<int>(setting("GPU_QUERY_POOLS", 1e6));
                 if (left-- <= 0) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
                 return ++device->objects, *out = new VkQueryPool_T{std::vector<Query>(info->queryCount)}, VK_SUCCESS;
               }),
      SCRIPTED(vkDestroyQueryPool, [](auto device, auto pool, auto) { --device->objects, delete pool; }),
      SCRIPTED(vkResetQueryPool, reset_on_host),
      SCRIPTED(vkResetQueryPoolEXT, reset_on_host),
      SCRIPTED(vkGetQueryPoolResults,
               [](auto device, auto pool, auto first, auto count, auto, auto out, auto stride, auto flags) {
                 return device->is_lost ? VK_ERROR_DEVICE_LOST
                                        : get_results(pool, first, count, static_cast<char*>(out), stride, flags);
               }),
      SCRIPTED(vkCmdWriteTimestamp, write_timestamp),
      SCRIPTED(vkCmdResetQueryPool,
               [](auto buffer, auto pool, auto first, auto count) {
                 add_action(buffer, on_queues_that_compute, [=](Execution&) { reset_queries(pool, first, count); });
               }),
      SCRIPTED(vkCmdCopyQueryPoolResults,
               [](auto buffer, auto pool, auto first, auto count, auto to, auto offset, auto stride, auto flags) {
                 require(offset + count * stride <= to->size, "results beyond their buffer");
                 add_action(buffer, on_queues_that_compute, [=](Execution& gpu) {
                   sleep_until(gpu.time);
                   get_results(pool, first, count, to->bytes + offset, stride, flags);
                 });
               }),
      SCRIPTED(vkCmdFillBuffer,
               [](auto buffer, auto to, auto offset, auto size, auto value) {
                 add_action(buffer, outside_passes, [=](Execution& gpu) {
                   sleep_until(gpu.time);
                   std::fill_n(reinterpret_cast<std::uint32_t*>(to->bytes + offset), size / 4, value);
                 });
               }),
      SCRIPTED(vkCmdPipelineBarrier,
               [](auto buffer, auto...) { add_action(buffer, outside_passes, [](Execution&) {}); }),
      SCRIPTED(vkCmdDraw, [](auto buffer, auto, auto, auto first, auto) { add_work(buffer, first / 3); }),
      SCRIPTED(vkCmdDispatch, [](auto buffer, auto groups, auto, auto) { add_work(buffer, groups); }),
      SCRIPTED(vkCmdCopyBuffer, [](auto buffer, auto, auto, auto, auto regions) { add_work(buffer, regions->size); }),
      SCRIPTED(vkCreateRenderPass,
               [](auto, auto info, auto, auto out) {
                 const auto* views = find_in_chain<VkRenderPassMultiviewCreateInfo>(
                     info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
                 return *out = new VkRenderPass_T{views != nullptr ? *views->pViewMasks : 0}, VK_SUCCESS;
               }),
      SCRIPTED(vkCmdBeginRenderPass,
               [](auto buffer, auto info, auto contents) {
                 begin_pass(buffer, info->renderPass->view_mask, contents != VK_SUBPASS_CONTENTS_INLINE, 0);
               }),
      SCRIPTED(vkCmdBeginRendering,
               [](auto buffer, auto info) {
                 suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
                 begin_pass(buffer, info->viewMask,
                            (info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) != 0, info->flags);
               }),
      SCRIPTED(vkCmdEndRenderPass, end_pass),
      SCRIPTED(vkCmdEndRendering, end_pass),
      SCRIPTED(vkCmdExecuteCommands, execute),
  };
}

}  // namespace scripted
