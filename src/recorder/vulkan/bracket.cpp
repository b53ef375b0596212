// What one bracket records, and how its results are read. brackets.cpp has their life.
#include <algorithm>

#include "recorder/vulkan/brackets.h"
#include "recorder/vulkan/timestamp.h"

namespace frametap::recorder::vulkan {
namespace {

constexpr VkQueryResultFlags as_query_results = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

VkBufferMemoryBarrier for_host(const ResultBlock& block) {
  return {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
          nullptr,
          VK_ACCESS_TRANSFER_WRITE_BIT,
          VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
          VK_QUEUE_FAMILY_IGNORED,
          VK_QUEUE_FAMILY_IGNORED,
          block.buffer,
          block.offset,
          block_size * sizeof(QueryResult)};
}

/// For the layer's blocks alone. A barrier for all memory would also mend what the app has left unsynchronized.
void publish(const Device& device, VkCommandBuffer buffer, const ResultBlock* blocks, std::uint32_t count) {
  VkBufferMemoryBarrier barriers[16];
  for (std::uint32_t first = 0; first < count; first += std::size(barriers)) {
    const auto some = std::min<std::uint32_t>(count - first, std::size(barriers));
    std::transform(blocks + first, blocks + first + some, barriers, for_host);
    FRAMETAP_NEXT(device, vkCmdPipelineBarrier)
    (buffer, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 0, nullptr,
     some, barriers, 0, nullptr);
  }
}

}  // namespace

bool Bracket::fits(const List<Run>& runs, bool measures) const {
  return is_recorded_ && measures_ == measures && std::ranges::equal(runs, runs_, [](const Run& a, const Run& b) {
           return a.block.pool == b.block.pool && a.block.first == b.block.first && a.used == b.used;
         });
}

/// There may be no room for the results of the later runs.
bool Bracket::find_room(Device& device) {
  if (!own_queries_) own_queries_ = device.bracket_queries.take();
  if (!own_queries_) return false;
  const std::uint32_t blocks = runs_.size() + 1;
  if (is_on_host_) return fetched_.resize(blocks * block_size);
  give_room_back(device, blocks);
  while (mapped_.size() < blocks && mapped_.reserve(blocks)) {
    const std::optional<ResultBlock> block = device.results.take();
    if (!block) break;
    mapped_.push(*block);
  }
  return !mapped_.empty();
}

void Bracket::give_room_back(Device& device, std::uint32_t kept) {
  is_recorded_ = is_recorded_ && mapped_.size() <= kept;
  while (mapped_.size() > kept) device.results.give_back(mapped_.pop());
}

void Bracket::record_copies(const Device& device) const {
  const auto copy = [&](QueryBlock from, std::uint32_t first, std::uint32_t count, ResultBlock to, VkFlags flags) {
    FRAMETAP_NEXT(device, vkCmdCopyQueryPoolResults)
    (buffers_[1], from.pool, from.first + first, count, to.buffer, to.offset + first * sizeof(QueryResult),
     sizeof(QueryResult), as_query_results | flags);
  };
  // The GPU waits only for the last timestamp, which is sure to come. By then the others are there, or never will be.
  const QueryBlock own = own_queries_.value_or(QueryBlock{});
  copy(own, end, 1, mapped_[0], VK_QUERY_RESULT_WAIT_BIT);
  copy(own, start, 1, mapped_[0], 0);
  for (std::uint32_t i = 1; i < mapped_.size(); ++i) copy(runs_[i - 1].block, 0, runs_[i - 1].used, mapped_[i], 0);
  publish(device, buffers_[1], mapped_.begin(), mapped_.size());
  FRAMETAP_NEXT(device, vkCmdFillBuffer)
  (buffers_[1], mapped_[0].buffer, mapped_[0].offset + done * sizeof(QueryResult), sizeof(std::uint64_t), 1);
  publish(device, buffers_[1], mapped_.begin(), 1);
}

bool Bracket::record(const Device& device) {
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const QueryBlock own = own_queries_.value_or(QueryBlock{});
  if (FRAMETAP_NEXT(device, vkBeginCommandBuffer)(buffers_[0], &info) != VK_SUCCESS) return false;
  if (!is_on_host_) {
    const auto reset = FRAMETAP_NEXT(device, vkCmdResetQueryPool);
    for (const Run& run : runs_) reset(buffers_[0], run.block.pool, run.block.first, run.used);
    if (measures_) reset(buffers_[0], own.pool, own.first, own_query_count);
  }
  if (measures_) write_timestamp(device, buffers_[0], own.pool, own.first + start);
  if (measures_ && device.is_lavapipe) hasten_timestamp(device, buffers_[0], own.pool, own.first + done, false);
  if (FRAMETAP_NEXT(device, vkEndCommandBuffer)(buffers_[0]) != VK_SUCCESS) return false;
  if (!measures_) return true;

  if (FRAMETAP_NEXT(device, vkBeginCommandBuffer)(buffers_[1], &info) != VK_SUCCESS) return false;
  write_timestamp(device, buffers_[1], own.pool, own.first + end);
  if (!is_on_host_) record_copies(device);
  return FRAMETAP_NEXT(device, vkEndCommandBuffer)(buffers_[1]) == VK_SUCCESS;
}

void Bracket::prepare(const Device& device) {
  is_in_use_.store(measures_, std::memory_order_relaxed);
  if (!is_on_host_) {
    if (measures_) mapped_[0].results[done].value = 0;
    return;
  }
  for (const Run& run : runs_) device.reset_on_host(device.handle, run.block.pool, run.block.first, run.used);
  if (measures_ && own_queries_)
    device.reset_on_host(device.handle, own_queries_->pool, own_queries_->first, own_query_count);
}

bool Bracket::has_results(const Device& device) {
  if (!is_on_host_) return __atomic_load_n(&mapped_[0].results[done].value, __ATOMIC_ACQUIRE) != 0;
  const auto fetch = [&](QueryBlock block, std::uint32_t count, QueryResult* to) {
    for (std::uint32_t i = 0; i < count; ++i) to[i].is_available = 0;
    return FRAMETAP_NEXT(device, vkGetQueryPoolResults)(device.handle, block.pool, block.first, count,
                                                        count * sizeof *to, to, sizeof *to, as_query_results);
  };
  if (!own_queries_ || fetch(*own_queries_, 2, fetched_.begin()) != VK_SUCCESS) return false;
  for (std::uint32_t i = 0; i < runs_.size(); ++i)
    fetch(runs_[i].block, runs_[i].used, &fetched_[(i + 1) * block_size]);
  return true;
}

std::optional<std::uint64_t> Bracket::result(std::uint32_t place) const {
  if (!is_on_host_ && place / block_size >= mapped_.size()) return std::nullopt;
  const QueryResult& found = is_on_host_ ? fetched_[place] : mapped_[place / block_size].results[place % block_size];
  return found.is_available != 0 ? std::optional(found.value) : std::nullopt;
}

}  // namespace frametap::recorder::vulkan
