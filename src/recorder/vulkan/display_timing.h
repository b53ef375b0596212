// Learns when a swapchain's frames were shown from VK_GOOGLE_display_timing.
#pragma once

#include "recorder/gpu/ring.h"
#include "recorder/vulkan/device.h"

namespace frametap::recorder::vulkan {

class DisplayTiming {
 public:
  DisplayTiming(const Device& device, VkSwapchainKHR swapchain, std::uint64_t surface)
      : device_(device), swapchain_(swapchain), surface_(surface) {}

  void add_present(std::uint32_t id, std::int64_t frame, bool may_be_replaced);
  /// The driver gives each record once, so where the app reads them, the layer only looks on.
  void report(const VkPastPresentationTimingGOOGLE* records, std::uint32_t count);
  void read_and_report();

 private:
  struct Present {
    std::uint32_t id;
    bool may_be_replaced;
    std::int64_t frame;
  };
  static constexpr std::uint32_t capacity = 256;

  const Device& device_;
  VkSwapchainKHR swapchain_;
  std::uint64_t surface_;
  VkRefreshCycleDurationGOOGLE refresh_{};
  std::uint32_t presents_ = 0;
  Present places_[capacity]{};
  Ring<Present> unanswered_{places_, capacity};
};

}  // namespace frametap::recorder::vulkan
