#include "recorder/vulkan/brackets.h"

#include <algorithm>

namespace frametap::recorder::vulkan {
namespace {

// A fence is due after so many of either.
constexpr std::uint32_t brackets_a_fence = 16;
constexpr std::uint32_t runs_a_fence = 256;
/// A free bracket keeps so many blocks of results. One that needs no more may be submitted again as it is.
constexpr std::uint32_t blocks_kept = 17;
constexpr std::uint32_t most_compared = 32;
/// When a device is destroyed, all that can be left of a queue's work is the signalling of a fence.
constexpr std::uint64_t patience_ns = 100'000'000;

}  // namespace

Bracket* Brackets::create_bracket() {
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family_};
  if (pool_ == VK_NULL_HANDLE &&
      FRAMETAP_NEXT(device_, vkCreateCommandPool)(device_.handle, &pool, nullptr, &pool_) != VK_SUCCESS) {
    return pool_ = VK_NULL_HANDLE, nullptr;
  }
  auto* bracket = all_.reserve(all_.size() + 1) && free_.reserve(all_.size() + 1) ? create<Bracket>() : nullptr;
  const VkCommandBufferAllocateInfo buffers{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                            VK_COMMAND_BUFFER_LEVEL_PRIMARY, 2};
  if (bracket == nullptr ||
      FRAMETAP_NEXT(device_, vkAllocateCommandBuffers)(device_.handle, &buffers, bracket->buffers_) != VK_SUCCESS) {
    return destroy(bracket), nullptr;
  }
  // What the loader does for the app's: the layers below find their device by a handle's first word.
  for (VkCommandBuffer buffer : bracket->buffers_)
    *reinterpret_cast<Word*>(buffer) = key_of(reinterpret_cast<Word>(device_.handle));
  bracket->is_on_host_ = device_.families[family_].route == Family::Route::host;
  all_.push(bracket);
  return bracket;
}

void Brackets::reclaim() {
  std::uint32_t signalled = 0;
  for (const Fence& fence : pending_fences_) {
    if (FRAMETAP_NEXT(device_, vkGetFenceStatus)(device_.handle, fence.handle) != VK_SUCCESS ||
        FRAMETAP_NEXT(device_, vkResetFences)(device_.handle, 1, &fence.handle) != VK_SUCCESS) {
      break;
    }
    free_fences_.push(fence.handle);
    finished_serial_ = fence.serial;
    ++signalled;
  }
  pending_fences_.drop_first(signalled);
  while (oldest_ != nullptr && oldest_->serial_ <= finished_serial_ &&
         !oldest_->is_in_use_.load(std::memory_order_acquire)) {
    give_back(std::exchange(oldest_, oldest_->following_));
  }
}

Bracket* Brackets::take(const List<Run>& runs, bool measures) {
  if (free_.empty()) reclaim();
  Bracket* bracket = nullptr;
  if (free_.empty()) {
    bracket = create_bracket();
    if (bracket == nullptr) return nullptr;
  } else {
    Bracket** fitting = std::find_if(free_.end() - std::min(free_.size(), most_compared), free_.end() - 1,
                                     [&](const Bracket* free) { return free->fits(runs, measures); });
    std::swap(*fitting, free_.back());
    bracket = free_.pop();
  }

  if (!bracket->fits(runs, measures)) {
    bracket->is_recorded_ = false;
    if (!bracket->runs_.resize(runs.size())) return give_back(bracket), nullptr;
    std::ranges::copy(runs, bracket->runs_.begin());
    bracket->measures_ = measures && bracket->find_room(device_);
    bracket->is_recorded_ = (bracket->measures_ || !runs.empty()) && bracket->record(device_);
    if (!bracket->is_recorded_) return give_back(bracket), nullptr;
  }
  bracket->prepare(device_);
  return bracket;
}

void Brackets::give_back(Bracket* bracket) {
  bracket->give_room_back(device_, blocks_kept);
  free_.push(bracket);
}

void Brackets::add_submitted(Bracket* bracket) {
  bracket->serial_ = ++last_serial_;
  bracket->following_ = nullptr;
  (oldest_ != nullptr ? newest_->following_ : oldest_) = bracket;
  newest_ = bracket;
  ++unfenced_brackets_;
  unfenced_runs_ += bracket->runs_.size();
}

void Brackets::fence_if_due() {
  if (unfenced_brackets_ < brackets_a_fence && unfenced_runs_ < runs_a_fence) return;
  unfenced_brackets_ = unfenced_runs_ = 0;
  const std::uint32_t count = pending_fences_.size() + free_fences_.size() + 1;
  if (!pending_fences_.reserve(count) || !free_fences_.reserve(count)) return;
  const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence = free_fences_.empty() ? VK_NULL_HANDLE : free_fences_.pop();
  if (fence == VK_NULL_HANDLE &&
      FRAMETAP_NEXT(device_, vkCreateFence)(device_.handle, &info, nullptr, &fence) != VK_SUCCESS) {
    return;
  }
  if (FRAMETAP_NEXT(device_, vkQueueSubmit)(queue_, 0, nullptr, fence) == VK_SUCCESS) {
    pending_fences_.push({fence, last_serial_});
  } else {
    free_fences_.push(fence);
  }
}

bool Brackets::close(bool are_all_done) {
  const bool is_idle = are_all_done && std::ranges::all_of(pending_fences_, [this](const Fence& fence) {
                         return FRAMETAP_NEXT(device_, vkWaitForFences)(device_.handle, 1, &fence.handle, VK_TRUE,
                                                                        patience_ns) != VK_TIMEOUT;
                       });
  while (!all_.empty()) destroy(all_.pop());
  if (!is_idle) return false;
  while (!pending_fences_.empty()) free_fences_.push(pending_fences_.pop().handle);
  for (VkFence fence : free_fences_) FRAMETAP_NEXT(device_, vkDestroyFence)(device_.handle, fence, nullptr);
  if (pool_ != VK_NULL_HANDLE) FRAMETAP_NEXT(device_, vkDestroyCommandPool)(device_.handle, pool_, nullptr);
  return true;
}

}  // namespace frametap::recorder::vulkan
