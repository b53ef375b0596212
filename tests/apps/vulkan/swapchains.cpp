// The renderer's windows.
//
//   window KIND     xlib, wayland, headless, or a display's: plane, listed-mode or own-mode. Only the last two name
//                   a mode of the display. With the option mailbox, it has that present mode.
//   present         submits what has been recorded, presents all windows in one call, and lets two frames be in flight
//   present-only N
//   resize          replaces each swapchain
#include <cstdio>
#include <deque>

#include "renderer.h"
#include "windows.h"

// After the others, since Xlib defines many short names.
#include <X11/Xlib.h>
#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xlib.h>

namespace {

struct Output {
  VkSurfaceKHR surface;
  VkSwapchainKHR swapchain;
  std::array<VkImage, 8> images;
};

std::vector<Output> outputs;
std::uint64_t presents = 0;

VkDisplayModeKHR display_mode(const std::string& kind) {
  auto* const display = reinterpret_cast<VkDisplayKHR>(1);
  std::array<VkDisplayModePropertiesKHR, 2> modes{};
  std::uint32_t count = 0;
  if (kind == "listed-mode") {
    vkGetDisplayModePropertiesKHR(gpu().physical, display, &count, nullptr);
    vkGetDisplayModePropertiesKHR(gpu().physical, display, &count, modes.data());
  } else if (kind == "own-mode") {
    const VkDisplayModeCreateInfoKHR info{
        VK_STRUCTURE_TYPE_DISPLAY_MODE_CREATE_INFO_KHR, nullptr, 0, {{640, 480}, 60'000}};
    vkCreateDisplayModeKHR(gpu().physical, display, &info, nullptr, &modes[1].displayMode);
  }
  return modes[1].displayMode;
}

VkSurfaceKHR create_surface(const std::string& kind) {
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  if (kind == "xlib") {
    const NativeWindow native = open_x_window();
    const VkXlibSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                          static_cast<Display*>(native.display), native.window};
    vkCreateXlibSurfaceKHR(instance(), &info, nullptr, &surface);
  } else if (kind == "wayland") {
    void* display = open_wayland_window().display;
    const VkWaylandSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                             static_cast<wl_display*>(display), wayland_surface()};
    vkCreateWaylandSurfaceKHR(instance(), &info, nullptr, &surface);
  } else if (kind == "headless") {
    const VkHeadlessSurfaceCreateInfoEXT info{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    reinterpret_cast<PFN_vkCreateHeadlessSurfaceEXT>(vkGetInstanceProcAddr(instance(), "vkCreateHeadlessSurfaceEXT"))(
        instance(), &info, nullptr, &surface);
  } else {
    const VkDisplaySurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_DISPLAY_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                             display_mode(kind)};
    vkCreateDisplayPlaneSurfaceKHR(instance(), &info, nullptr, &surface);
  }
  return surface;
}

void renew_swapchain(Output& output) {
  VkSurfaceCapabilitiesKHR can;
  vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu().physical, output.surface, &can);
  const VkPresentModeKHR mode = options.contains("mailbox") ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR;
  const VkSwapchainCreateInfoKHR info{VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                      nullptr,
                                      0,
                                      output.surface,
                                      can.minImageCount,
                                      format,
                                      VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
                                      {side, side},
                                      1,
                                      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                      VK_SHARING_MODE_EXCLUSIVE,
                                      0,
                                      nullptr,
                                      VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                      VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                      mode,
                                      VK_TRUE,
                                      output.swapchain};
  vkDeviceWaitIdle(gpu().device);
  check(vkCreateSwapchainKHR(gpu().device, &info, nullptr, &output.swapchain));
  if (info.oldSwapchain != VK_NULL_HANDLE) vkDestroySwapchainKHR(gpu().device, info.oldSwapchain, nullptr);
  std::uint32_t count = 0;
  vkGetSwapchainImagesKHR(gpu().device, output.swapchain, &count, nullptr);
  vkGetSwapchainImagesKHR(gpu().device, output.swapchain, &count, output.images.data());
}

std::deque<VkSemaphore> semaphores;

/// There are so many that each is long done with when its turn comes again.
VkSemaphore next_semaphore() {
  if (semaphores.size() < 32) {
    semaphores.push_back(gpu().make<VkSemaphore>(vkCreateSemaphore, vkDestroySemaphore,
                                                 VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}));
  } else {
    semaphores.push_back(semaphores.front());
    semaphores.pop_front();
  }
  return semaphores.back();
}

void present(const std::vector<Output>& chosen) {
  std::vector<VkSwapchainKHR> swapchains;
  std::vector<std::uint32_t> indices;
  std::vector<VkSemaphore> acquired;
  for (const Output& output : chosen) {
    swapchains.push_back(output.swapchain);
    vkAcquireNextImageKHR(gpu().device, output.swapchain, UINT64_MAX, acquired.emplace_back(next_semaphore()), nullptr,
                          &indices.emplace_back());
    add_barrier(output.images.at(indices.back()), VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  }
  VkSemaphore drawn = next_semaphore();
  submit(acquired, {drawn});

  // Its own numbers are not those of the frames.
  const std::uint64_t id = 1000 + 3 * ++presents;
  const VkPresentIdKHR ids{VK_STRUCTURE_TYPE_PRESENT_ID_KHR, nullptr, 1, &id};
  const VkPresentTimeGOOGLE time{static_cast<std::uint32_t>(id)};
  const VkPresentTimesInfoGOOGLE times{VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, nullptr, 1, &time};
  VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                        nullptr,
                        1,
                        &drawn,
                        static_cast<std::uint32_t>(chosen.size()),
                        swapchains.data(),
                        indices.data()};
  if (options.contains(VK_KHR_PRESENT_ID_EXTENSION_NAME)) info.pNext = &ids;
  if (options.contains(VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME)) info.pNext = &times;
  check(vkQueuePresentKHR(current_queue().handle, &info));
  throttle(2);
}

void print_past_presents() {
  std::array<VkPastPresentationTimingGOOGLE, 256> records{};
  std::uint32_t count = records.size();
  DEVICE_FUNCTION(vkGetPastPresentationTimingGOOGLE)(gpu().device, outputs.front().swapchain, &count, records.data());
  std::printf("%u records from %u\n", count, records.front().presentID);
}

void make_out_of_date(long number) {
  reinterpret_cast<void (*)(VkSwapchainKHR)>(vkGetDeviceProcAddr(gpu().device, "makeOutOfDate"))(
      outputs.at(number - 1).swapchain);
}

}  // namespace

void close_windows() {
  for (const Output& output : std::exchange(outputs, {})) {
    vkDestroySwapchainKHR(gpu().device, output.swapchain, nullptr);
    vkDestroySurfaceKHR(instance(), output.surface, nullptr);
  }
  semaphores.clear();
}

void add_window_steps(Steps& steps) {
  steps.plain.insert({
      {"present", [] { present(outputs); }},
      {"resize",
       [] {
         for (Output& output : outputs) renew_swapchain(output);
       }},
      {"past-presents", print_past_presents},
      {"x-present", present_to_x_window},
      {"roundtrip", check_wayland_connection},
      {"disconnect", close_wayland_connection},
  });
  steps.with_number.insert({
      {"present-only", [](long n) { present({outputs.at(n - 1)}); }},
      {"out-of-date", make_out_of_date},
      {"x-refresh", set_x_refresh_rate},
  });
  steps.with_text.emplace(
      "window", [](const std::string& kind) { renew_swapchain(outputs.emplace_back(Output{create_surface(kind)})); });
}
