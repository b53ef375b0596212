// The app's surfaces and swapchains. Frames belong to the surface, so they go on counting when a resize replaces the
// swapchain.
#pragma once

#include "recorder/vulkan/display_timing.h"
#include "recorder/vulkan/present_waiter.h"

namespace frametap::recorder::vulkan {

struct Surface {
  wire::Platform platform = wire::Platform::unknown;
  Word display = 0;  ///< Xlib's or Wayland's.
  Word window = 0;
  std::int64_t refresh = 0;    ///< In nanoseconds, for a plane of a display.
  std::uint64_t identity = 0;  ///< 0 until it has a swapchain.
  std::atomic<std::int64_t> presents = 0;
  std::atomic<bool> waits_for_vblank = true;

  /// The connection on which the compositor is asked about its frames, or 0.
  [[nodiscard]] Word wayland_display() const;
};

struct Swapchain {
  Surface& surface;
  VkSwapchainKHR handle;
  VkPresentModeKHR mode;
  Word wayland_display;
  std::uint64_t last_id = 0;
  // At most one of these, until the swapchain is retired.
  DisplayTiming* timing = nullptr;
  PresentWaiter* waiter = nullptr;
};

/// Null for one that the layer never saw.
Swapchain* find_swapchain(const Device& device, VkSwapchainKHR handle);

/// For the calls that make and destroy both kinds.
void before_swapchain_call(HookedCall& call);
void after_swapchain_call(HookedCall& call);

void forget_swapchains(const Device& device);
void forget_surfaces(const Instance& instance);

}  // namespace frametap::recorder::vulkan
