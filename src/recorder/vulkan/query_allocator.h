// A device's timestamp queries, and the mapped memory that their results are copied into. Both come in blocks, and
// are made as they are needed.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/core/heap.h"
#include "recorder/core/mutex.h"
#include "recorder/vulkan/dispatch.h"

namespace frametap::recorder::vulkan {

/// A timestamp in a multiview pass takes a query for each view, and there are at most this many.
inline constexpr std::uint32_t block_size = 32;

struct QueryBlock {
  VkQueryPool pool;
  std::uint32_t first;
};

/// As the driver writes it.
struct QueryResult {
  std::uint64_t value;
  std::uint64_t is_available;
};

struct ResultBlock {
  VkBuffer buffer;
  VkDeviceSize offset;
  QueryResult* results;
};

template <class Block>
class Stock {
 public:
  explicit Stock(Device& device) : device_(device) {}

  void give_back(const Block& block) {
    const Locked locked(mutex_);
    free_.push(block);
  }
  /// Whether it has ever had none to give.
  [[nodiscard]] bool is_scarce() const { return is_scarce_.load(std::memory_order_relaxed); }

 protected:
  static constexpr std::uint32_t most_blocks = 16384;

  /// `grow` adds to `free_`, if it can. A driver that has refused once is not asked again.
  template <class Grow>
  std::optional<Block> take_or(Grow grow) {
    const Locked locked(mutex_);
    if (free_.empty() && made_ < most_blocks) {
      grow();
      made_ = free_.empty() ? most_blocks : made_ + free_.size();
    }
    if (free_.empty()) is_scarce_.store(true, std::memory_order_relaxed);
    return free_.empty() ? std::nullopt : std::optional(free_.pop());
  }

  Device& device_;
  List<Block> free_;

 private:
  Mutex mutex_;
  std::uint32_t made_ = 0;
  std::atomic<bool> is_scarce_ = false;
};

class QueryAllocator : public Stock<QueryBlock> {
 public:
  QueryAllocator(Device& device, std::uint32_t queries_a_block) : Stock(device), queries_a_block_(queries_a_block) {}

  std::optional<QueryBlock> take();
  void destroy_all();

 private:
  std::uint32_t queries_a_block_;
  List<VkQueryPool> pools_;
};

class ResultStock : public Stock<ResultBlock> {
 public:
  using Stock::Stock;

  void choose_from(const VkPhysicalDeviceMemoryProperties& memory);
  std::optional<ResultBlock> take();
  void destroy_all();

 private:
  struct Buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
  };

  void grow();

  List<Buffer> buffers_;
  // Sets of memory types.
  std::uint32_t coherent_ = 0;
  std::uint32_t cached_ = 0;
};

}  // namespace frametap::recorder::vulkan
