#include "recorder/vulkan/query_allocator.h"

#include <bit>

#include "recorder/vulkan/device.h"

namespace frametap::recorder::vulkan {
namespace {

constexpr std::uint32_t queries_a_pool = 2048;
constexpr std::uint32_t blocks_a_buffer = 512;
constexpr VkDeviceSize block_bytes = block_size * sizeof(QueryResult);

}  // namespace

std::optional<QueryBlock> QueryAllocator::take() {
  return take_or([this] {
    const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP,
                                     queries_a_pool};
    VkQueryPool pool = VK_NULL_HANDLE;
    if (!pools_.reserve(pools_.size() + 1) ||
        FRAMETAP_NEXT(device_, vkCreateQueryPool)(device_.handle, &info, nullptr, &pool) != VK_SUCCESS) {
      return;
    }
    pools_.push(pool);
    for (std::uint32_t block = queries_a_pool / queries_a_block_; block-- > 0;)
      free_.push({pool, block * queries_a_block_});
  });
}

void QueryAllocator::destroy_all() {
  while (!pools_.empty()) FRAMETAP_NEXT(device_, vkDestroyQueryPool)(device_.handle, pools_.pop(), nullptr);
}

void ResultStock::choose_from(const VkPhysicalDeviceMemoryProperties& memory) {
  constexpr VkFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // Any other property takes a feature to use.
  constexpr VkFlags allowed = needed | VK_MEMORY_PROPERTY_HOST_CACHED_BIT | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const VkFlags flags = memory.memoryTypes[type].propertyFlags;
    if ((flags & needed) != needed || (flags & ~allowed) != 0) continue;
    coherent_ |= 1U << type;
    if ((flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0) cached_ |= 1U << type;
  }
}

void ResultStock::grow() {
  VkDevice device = device_.handle;
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, blocks_a_buffer * block_bytes,
                                VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  Buffer buffer{};
  if (!buffers_.reserve(buffers_.size() + 1) ||
      FRAMETAP_NEXT(device_, vkCreateBuffer)(device, &info, nullptr, &buffer.handle) != VK_SUCCESS) {
    return;
  }
  VkMemoryRequirements needs;
  FRAMETAP_NEXT(device_, vkGetBufferMemoryRequirements)(device, buffer.handle, &needs);
  const std::uint32_t types = needs.memoryTypeBits & ((needs.memoryTypeBits & cached_) != 0 ? cached_ : coherent_);
  const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                    static_cast<std::uint32_t>(std::countr_zero(types))};
  if (types == 0 || FRAMETAP_NEXT(device_, vkAllocateMemory)(device, &memory, nullptr, &buffer.memory) != VK_SUCCESS)
    buffer.memory = VK_NULL_HANDLE;
  buffers_.push(buffer);
  void* mapped = nullptr;
  if (buffer.memory == VK_NULL_HANDLE ||
      FRAMETAP_NEXT(device_, vkBindBufferMemory)(device, buffer.handle, buffer.memory, 0) != VK_SUCCESS ||
      FRAMETAP_NEXT(device_, vkMapMemory)(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
    return;
  }
  for (std::uint32_t block = blocks_a_buffer; block-- > 0;)
    free_.push({buffer.handle, block * block_bytes, static_cast<QueryResult*>(mapped) + block * block_size});
}

std::optional<ResultBlock> ResultStock::take() {
  return take_or([this] { grow(); });
}

void ResultStock::destroy_all() {
  while (!buffers_.empty()) {
    const Buffer buffer = buffers_.pop();
    FRAMETAP_NEXT(device_, vkDestroyBuffer)(device_.handle, buffer.handle, nullptr);
    FRAMETAP_NEXT(device_, vkFreeMemory)(device_.handle, buffer.memory, nullptr);
  }
}

}  // namespace frametap::recorder::vulkan
