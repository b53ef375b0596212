// The life of pools and buffers. commands.cpp has what is recorded into them.
#include "recorder/vulkan/command_buffers.h"

#include "recorder/core/recording.h"
#include "recorder/vulkan/device.h"
#include "recorder/vulkan/queues.h"
#include "recorder/vulkan/render_passes.h"

namespace frametap::recorder::vulkan {

struct CommandPool {
  CommandPool(QueryAllocator& queries, const Family& its_family, bool protects)
      : spares(queries), family(its_family), is_protected(protects) {}

  SpareBlocks spares;
  const Family& family;
  bool is_protected;
  CommandBuffer* first = nullptr;
};

constinit HandleMap<CommandBuffer, 12> command_buffers;

namespace {

using wire::Hook;

constinit HandleMap<CommandPool, 8> pools;

CommandPool* find_pool(const Device& device, Word handle) {
  return handle != 0 ? pools.find(&device, handle) : nullptr;
}

/// The buffer's work is done, or the app could not reset it. Results that are still in its queries are read first.
void reset(Device& device, CommandBuffer& buffer) {
  if (buffer.pool.family.route == Family::Route::host && !buffer.log.runs().empty()) read_host_results(device);
  buffer.log.clear();
}

void free_buffer(Device& device, CommandBuffer& buffer) {
  reset(device, buffer);
  (buffer.previous != nullptr ? buffer.previous->following : buffer.pool.first) = buffer.following;
  if (buffer.following != nullptr) buffer.following->previous = buffer.previous;
  command_buffers.erase(&buffer);
}

void note_pool(const HookedCall& call) {
  Device& device = call.device();
  const auto& info = *call.subject<const VkCommandPoolCreateInfo*>();
  if (info.queueFamilyIndex >= device.families.size()) return;
  pools.insert(&device, call.created(), device.queries, device.families[info.queueFamilyIndex],
               (info.flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0);
}

void note_buffers(const HookedCall& call) {
  Device& device = call.device();
  const auto& info = *call.subject<const VkCommandBufferAllocateInfo*>();
  CommandPool* pool = find_pool(device, reinterpret_cast<Word>(info.commandPool));
  for (std::uint32_t i = 0; pool != nullptr && i < info.commandBufferCount; ++i) {
    VkCommandBuffer handle = call.argument<const VkCommandBuffer*>(2)[i];
    CommandBuffer* buffer = command_buffers.insert(&device, reinterpret_cast<Word>(handle), device, handle, *pool,
                                                   pool->spares, info.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    if (buffer == nullptr) continue;
    buffer->following = std::exchange(pool->first, buffer);
    if (buffer->following != nullptr) buffer->following->previous = buffer;
  }
}

CommandLog::Subpass inherited_subpass(const Device& device, const VkCommandBufferInheritanceInfo& info) {
  if (info.renderPass != VK_NULL_HANDLE) return {views_in(device, info.renderPass, info.subpass), true};
  const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
      info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
  return {views_in(rendering != nullptr ? rendering->viewMask : 0), true};
}

}  // namespace

void begin_buffer(Device& device, CommandBuffer& buffer, const VkCommandBufferBeginInfo& info) {
  reset(device, buffer);
  buffer.graphics_pipeline = buffer.compute_pipeline = buffer.ray_pipeline = 0;
  buffer.was_submitted.store(false, std::memory_order_relaxed);
  const Family& family = buffer.pool.family;
  CommandLog::Start start{
      device.times_ranges() && family.route != Family::Route::none && !buffer.pool.is_protected && recording_is_on(),
      (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0};
  // A query must be reset between two writes. That can be arranged only between primary buffers on one queue.
  if (start.is_simultaneous && (buffer.is_secondary || family.queue_count > 1 || family.route == Family::Route::host))
    start.ban = wire::NoStamp::simultaneous_use;
  if (buffer.is_secondary && (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0 &&
      info.pInheritanceInfo != nullptr) {
    start.subpass = inherited_subpass(device, *info.pInheritanceInfo);
  }
  buffer.log.begin(start);
}

void before_buffer_call(HookedCall& call) {
  Device& device = call.device();
  const Hook hook = call.hook();
  if (hook == Hook::reset_buffer) {
    if (CommandBuffer* buffer = command_buffers.find(&device, call.subject<Word>())) reset(device, *buffer);
  } else if (hook == Hook::free_buffers) {
    for (std::uint32_t i = 0; i < call.argument<std::uint32_t>(2); ++i) {
      const Word handle = call.subject<const Word*>()[i];
      if (CommandBuffer* buffer = handle != 0 ? command_buffers.find(&device, handle) : nullptr)
        free_buffer(device, *buffer);
    }
  } else if (CommandPool* pool = hook == Hook::reset_pool ? find_pool(device, call.subject<Word>()) : nullptr) {
    for (CommandBuffer* buffer = pool->first; buffer != nullptr; buffer = buffer->following) reset(device, *buffer);
  } else if (CommandPool* doomed = hook == Hook::destroy_pool ? find_pool(device, call.subject<Word>()) : nullptr) {
    while (doomed->first != nullptr) free_buffer(device, *doomed->first);
    pools.erase(doomed);
  }
}

void after_buffer_call(HookedCall& call) {
  if (call.hook() == Hook::create_pool && call.result == VK_SUCCESS) note_pool(call);
  if (call.hook() == Hook::allocate_buffers && call.result == VK_SUCCESS) note_buffers(call);
}

void forget_command_buffers(const Device& device) {
  command_buffers.erase_all(&device);
  pools.erase_all(&device);
}

}  // namespace frametap::recorder::vulkan
