// The renderer on Vulkan. A unit of work is a copy of 64 KB from one buffer to another, which takes no shader.
#include <algorithm>
#include <array>

#include "workloads/vulkan_device.h"

namespace frametap::inline workloads {
namespace {

constexpr VkDeviceSize unit_bytes = 64 << 10;
constexpr VkDeviceSize largest_copy = 16 << 20;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FRAMETAP_VK(name) Counted<PFN_##name> name = count_calls<PFN_##name>(#name, device_.find(#name))
#define FRAMETAP_EXPECT(name, ...) expect_success(name(__VA_ARGS__), #name)

class VulkanRenderer final : public Renderer {
 public:
  explicit VulkanRenderer(const RendererChoice& choice) : device_(choice) {
    make_slots();
    if (choice.has_window) {
      make_swapchain();
      return;
    }
    from_ = make_buffer(largest_copy);
    to_ = make_buffer(largest_copy);
    // The first touch of a page is slow.
    for (const Buffer& buffer : {from_, to_}) vkCmdFillBuffer(commands(), buffer.handle, 0, largest_copy, 1);
    submit();
    wait();
  }

  void work(std::int64_t units) override {
    const VkMemoryBarrier in_turn{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
    for (VkDeviceSize left = units * unit_bytes; left > 0;) {
      const VkBufferCopy copy{0, 0, std::min(left, largest_copy)};
      vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &in_turn,
                           0, nullptr, 0, nullptr);
      vkCmdCopyBuffer(commands(), from_.handle, to_.handle, 1, &copy);
      left -= copy.size;
    }
  }

  void set_state() override { vkCmdSetLineWidth(commands(), 1); }
  void push_range(const char* name) override {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name};
    if (has_ranges()) vkCmdBeginDebugUtilsLabelEXT(commands(), &label);
  }
  void pop_range() override {
    if (has_ranges()) vkCmdEndDebugUtilsLabelEXT(commands());
  }
  [[nodiscard]] bool has_ranges() const override {
    return device_.has_labels && vkCmdBeginDebugUtilsLabelEXT.function != nullptr;
  }

  void submit() override {
    Slot& slot = slots_[current_];
    FRAMETAP_EXPECT(vkEndCommandBuffer, commands());
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &slot.commands};
    FRAMETAP_EXPECT(vkQueueSubmit, device_.queue, 1, &info, slot.fence);
    slot.state = Slot::in_flight;
    current_ = (current_ + 1) % slots_.size();
  }

  void wait() override {
    for (std::size_t age = 0; age < slots_.size(); ++age) finish(slots_[(current_ + age) % slots_.size()]);
  }

  Tally allocate() override {
    extra_ = make_buffer(5 << 20);
    const auto bytes = static_cast<std::int64_t>(extra_.bytes);
    return {{"Vulkan buffers", bytes}, {"Total Physical GPU Memory", bytes}};
  }

  void release() override {
    vkDestroyBuffer(device_.handle, extra_.handle, nullptr);
    vkFreeMemory(device_.handle, extra_.memory, nullptr);
  }

  void present() override {
    std::uint32_t index = 0;
    FRAMETAP_EXPECT(vkAcquireNextImageKHR, device_.handle, swapchain_, UINT64_MAX, VK_NULL_HANDLE, acquired_, &index);
    wait_and_reset(acquired_);
    clear(images_.at(index));
    submit();
    wait();
    const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 0, nullptr, 1, &swapchain_, &index};
    FRAMETAP_EXPECT(vkQueuePresentKHR, device_.queue, &info);
  }

 private:
  struct Slot {
    enum State { idle, recording, in_flight };
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    State state = idle;
  };

  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize bytes = 0;
  };

  VkFence make_fence() {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = VK_NULL_HANDLE;
    FRAMETAP_EXPECT(vkCreateFence, device_.handle, &info, nullptr, &fence);
    return fence;
  }

  void make_slots() {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device_.family};
    VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    FRAMETAP_EXPECT(vkCreateCommandPool, device_.handle, &pool, nullptr, &one.commandPool);
    for (Slot& slot : slots_) {
      FRAMETAP_EXPECT(vkAllocateCommandBuffers, device_.handle, &one, &slot.commands);
      slot.fence = make_fence();
    }
  }

  Buffer make_buffer(VkDeviceSize size) {
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                                  VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    Buffer buffer;
    FRAMETAP_EXPECT(vkCreateBuffer, device_.handle, &info, nullptr, &buffer.handle);
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_.handle, buffer.handle, &needs);
    buffer.bytes = needs.size;
    const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                      device_.memory_type(needs.memoryTypeBits)};
    FRAMETAP_EXPECT(vkAllocateMemory, device_.handle, &memory, nullptr, &buffer.memory);
    FRAMETAP_EXPECT(vkBindBufferMemory, device_.handle, buffer.handle, buffer.memory, 0);
    return buffer;
  }

  void make_swapchain() {
    const VkSwapchainCreateInfoKHR info = device_.describe_swapchain();
    if (vkCreateSwapchainKHR(device_.handle, &info, nullptr, &swapchain_) != VK_SUCCESS)
      throw Unable("this GPU gives no swapchain for the display");
    images_ = list_with<VkImage>(vkGetSwapchainImagesKHR, device_.handle, swapchain_);
    acquired_ = make_fence();
  }

  void wait_and_reset(VkFence fence) {
    FRAMETAP_EXPECT(vkWaitForFences, device_.handle, 1, &fence, VK_TRUE, UINT64_MAX);
    FRAMETAP_EXPECT(vkResetFences, device_.handle, 1, &fence);
  }

  void finish(Slot& slot) {
    if (slot.state != Slot::in_flight) return;
    wait_and_reset(slot.fence);
    slot.state = Slot::idle;
  }

  /// The buffer that is being recorded, which is begun if there is none.
  VkCommandBuffer commands() {
    Slot& slot = slots_[current_];
    if (slot.state == Slot::recording) return slot.commands;
    finish(slot);
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    FRAMETAP_EXPECT(vkBeginCommandBuffer, slot.commands, &info);
    slot.state = Slot::recording;
    return slot.commands;
  }

  void clear(VkImage image) {
    const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    const auto change_layout = [&](VkImageLayout from, VkImageLayout to) {
      const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         nullptr,
                                         VK_ACCESS_TRANSFER_WRITE_BIT,
                                         VK_ACCESS_TRANSFER_WRITE_BIT,
                                         from,
                                         to,
                                         VK_QUEUE_FAMILY_IGNORED,
                                         VK_QUEUE_FAMILY_IGNORED,
                                         image,
                                         all};
      vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0,
                           nullptr, 1, &barrier);
    };
    const VkClearColorValue black{{0, 0, 0, 1}};
    change_layout(VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdClearColorImage(commands(), image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &black, 1, &all);
    change_layout(VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  }

  VulkanDevice device_;
  std::array<Slot, 3> slots_{};
  std::size_t current_ = 0;
  Buffer from_;
  Buffer to_;
  Buffer extra_;
  VkSwapchainKHR swapchain_ = VK_NULL_HANDLE;
  std::vector<VkImage> images_;
  VkFence acquired_ = VK_NULL_HANDLE;
  FRAMETAP_VK(vkAcquireNextImageKHR);
  FRAMETAP_VK(vkAllocateCommandBuffers);
  FRAMETAP_VK(vkAllocateMemory);
  FRAMETAP_VK(vkBeginCommandBuffer);
  FRAMETAP_VK(vkBindBufferMemory);
  FRAMETAP_VK(vkCmdBeginDebugUtilsLabelEXT);
  FRAMETAP_VK(vkCmdClearColorImage);
  FRAMETAP_VK(vkCmdCopyBuffer);
  FRAMETAP_VK(vkCmdEndDebugUtilsLabelEXT);
  FRAMETAP_VK(vkCmdFillBuffer);
  FRAMETAP_VK(vkCmdPipelineBarrier);
  FRAMETAP_VK(vkCmdSetLineWidth);
  FRAMETAP_VK(vkCreateBuffer);
  FRAMETAP_VK(vkCreateCommandPool);
  FRAMETAP_VK(vkCreateFence);
  FRAMETAP_VK(vkCreateSwapchainKHR);
  FRAMETAP_VK(vkDestroyBuffer);
  FRAMETAP_VK(vkEndCommandBuffer);
  FRAMETAP_VK(vkFreeMemory);
  FRAMETAP_VK(vkGetBufferMemoryRequirements);
  FRAMETAP_VK(vkGetSwapchainImagesKHR);
  FRAMETAP_VK(vkQueuePresentKHR);
  FRAMETAP_VK(vkQueueSubmit);
  FRAMETAP_VK(vkResetFences);
  FRAMETAP_VK(vkWaitForFences);
};

}  // namespace

std::unique_ptr<Renderer> open_vulkan(const RendererChoice& choice) { return std::make_unique<VulkanRenderer>(choice); }

}  // namespace frametap::inline workloads
