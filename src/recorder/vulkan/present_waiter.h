// Learns when a swapchain's frames are shown from VK_KHR_present_wait, which tells only by returning at that moment.
// So it takes a thread, the only one that the recorder ever starts.
#pragma once

#include <pthread.h>

#include <atomic>

#include "recorder/vulkan/device.h"

namespace frametap::recorder::vulkan {

class PresentWaiter {
 public:
  /// Null if there is no thread to be had.
  static PresentWaiter* start(const Device& device, VkSwapchainKHR swapchain, std::uint64_t surface);
  /// Before the swapchain is retired or destroyed. It ends the thread, reports, and destroys the waiter.
  static void finish(PresentWaiter* waiter);

  PresentWaiter(const Device& device, VkSwapchainKHR swapchain, std::uint64_t surface)
      : device_(device), swapchain_(swapchain), surface_(surface) {}

  /// After a present. It also reports the answers so far.
  void ask(std::uint64_t id, std::int64_t frame);

 private:
  struct Question {
    std::uint64_t id;
    std::int64_t frame;
    wire::Ticks shown;  ///< 0 if it is not known.
  };
  static constexpr std::uint32_t capacity = 256;

  static void stop_all();
  void run();
  void answer(std::uint32_t number);
  void wake();
  void stop();
  void report();

  const Device& device_;
  VkSwapchainKHR swapchain_;
  std::uint64_t surface_;
  PresentWaiter* following_ = nullptr;
  pthread_t thread_{};
  long process_ = 0;

  // The questions are numbered, and pass these three in turn.
  std::atomic<std::uint32_t> asked_ = 0;
  std::atomic<std::uint32_t> answered_ = 0;
  std::uint32_t reported_ = 0;
  std::atomic<std::uint32_t> wake_ups_ = 0;
  std::atomic<bool> is_stopped_ = false;
  Question questions_[capacity]{};
};

}  // namespace frametap::recorder::vulkan
