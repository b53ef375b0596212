// The layer's own two command buffers, which go around the app's in a submission.
//
// The first resets every query that the app's buffers will write, and takes the time. The second takes the time again,
// and copies all results into mapped memory. So a buffer can be submitted any number of times, and nothing is asked of
// the driver to read a result: some drivers answer that by waiting for the GPU.
#pragma once

#include <atomic>

#include "recorder/vulkan/device.h"
#include "recorder/vulkan/steps.h"

namespace frametap::recorder::vulkan {

class Bracket {
 public:
  /// Places among the results. Those of the app's buffers follow from `first_of_runs` on, as in Step::index.
  static constexpr std::uint32_t start = 0, end = 1, first_of_runs = block_size;

  [[nodiscard]] VkCommandBuffer opening() const { return buffers_[0]; }
  /// Null if the bracket only resets queries.
  [[nodiscard]] VkCommandBuffer closing() const { return measures_ ? buffers_[1] : VK_NULL_HANDLE; }

  /// For one that measures. It never waits.
  bool has_results(const Device& device);
  /// Nothing for a query that the driver has left unwritten.
  [[nodiscard]] std::optional<std::uint64_t> result(std::uint32_t place) const;
  /// Nobody will ask for its results any more.
  void let_go() { is_in_use_.store(false, std::memory_order_release); }

 private:
  friend class Brackets;
  /// The third query is for a second start, where that is needed. Its place among the results says that all are there.
  static constexpr std::uint32_t done = 2, own_query_count = 3;

  [[nodiscard]] bool fits(const List<Run>& runs, bool measures) const;
  bool find_room(Device& device);
  void give_room_back(Device& device, std::uint32_t kept);
  bool record(const Device& device);
  void record_copies(const Device& device) const;
  void prepare(const Device& device);

  Bracket* following_ = nullptr;
  std::uint64_t serial_ = 0;
  std::atomic<bool> is_in_use_ = false;
  bool is_on_host_ = false;
  bool is_recorded_ = false;
  bool measures_ = false;
  VkCommandBuffer buffers_[2]{};
  std::optional<QueryBlock> own_queries_;
  List<Run> runs_;
  /// One of these two has the results, a block for its own queries and then one for each run.
  List<ResultBlock> mapped_;
  List<QueryResult> fetched_;
};

/// Those of one queue. Only the thread that is submitting to it may use them.
class Brackets {
 public:
  Brackets(Device& device, VkQueue queue, std::uint32_t family) : device_(device), queue_(queue), family_(family) {}

  /// Ready to be submitted. It may not measure though it was asked to, and is null if it can do nothing at all.
  Bracket* take(const List<Run>& runs, bool measures);
  /// For one that was not submitted after all.
  void give_back(Bracket* bracket);
  void add_submitted(Bracket* bracket);
  /// After a submission. A command buffer may be used again only once a fence has told that it is done, and the app's
  /// fences are not the layer's to look at. So it submits one of its own now and then.
  void fence_if_due();

  /// Destroys all, unless the GPU may still be using some. Returns whether it did.
  bool close(bool are_all_done);

 private:
  struct Fence {
    VkFence handle;
    std::uint64_t serial;  ///< Of the last bracket before it.
  };

  void reclaim();
  Bracket* create_bracket();

  Device& device_;
  VkQueue queue_;
  std::uint32_t family_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  List<Bracket*> all_;
  List<Bracket*> free_;
  Bracket* oldest_ = nullptr;  ///< Of those submitted.
  Bracket* newest_ = nullptr;
  std::uint64_t last_serial_ = 0;
  std::uint64_t finished_serial_ = 0;
  std::uint32_t unfenced_brackets_ = 0;
  std::uint32_t unfenced_runs_ = 0;
  List<Fence> pending_fences_;
  List<VkFence> free_fences_;
};

}  // namespace frametap::recorder::vulkan
