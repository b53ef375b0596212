// The scripted driver's display. A swapchain has three images, and gets one back when the next is shown.
#include <algorithm>
#include <cstdio>

#include "scripted_vulkan.h"

struct VkSwapchainKHR_T {
  struct Frame {
    scripted::Time shown;
    std::uint64_t id;
    std::uint32_t timing_id;
    bool was_replaced = false;
  };

  VkSurfaceKHR surface;
  VkPresentModeKHR mode;
  std::deque<Frame> frames;
  std::size_t presents = 0;
  std::size_t told = 0;
  std::uint64_t last_id = 0;
  std::atomic<int> waiters = 0;
  bool is_retired = false;
  bool is_out_of_date = false;
};

namespace scripted {
namespace {

using Frame = VkSwapchainKHR_T::Frame;

const auto refresh = static_cast<Time>(1e9 / setting("DISPLAY_HZ", 60));

/// Runs on the queue's thread, once the frame is drawn.
void show(VkSwapchainKHR swapchain, Frame frame, Time presented, Time drawn) {
  static std::FILE* const log = std::fopen(text_setting("DISPLAY_LOG", "/dev/null").c_str(), "we");
  static auto& last_shown = *new std::map<VkSurfaceKHR, Time>;
  const std::lock_guard lock(world);
  Time& last = last_shown[swapchain->surface];
  const Time earliest = swapchain->mode == VK_PRESENT_MODE_FIFO_KHR ? std::max(drawn, last) : drawn;
  frame.shown = (earliest / refresh + 1) * refresh;
  if (std::exchange(last, frame.shown) == frame.shown && !swapchain->frames.empty())
    swapchain->frames.back().was_replaced = true;
  swapchain->frames.push_back(frame);
  world_changed.notify_all();
  std::fprintf(log, "%ld %ld\n", presented, frame.shown);
  std::fflush(log);
}

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  const auto* ids = find_in_chain<VkPresentIdKHR>(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
  const auto* times = find_in_chain<VkPresentTimesInfoGOOGLE>(info->pNext, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE);
  require(ids == nullptr || queue->device->enabled.contains("presentId"), "present ids without their feature");
  require(times == nullptr || queue->device->enabled.contains("VK_GOOGLE_display_timing"),
          "times without their extension");
  require(ids == nullptr || find_in_chain<void>(ids->pNext, ids->sType) == nullptr, "present ids twice");
  if (queue->device->is_lost) return VK_ERROR_DEVICE_LOST;
  const std::lock_guard lock(world);
  queue->jobs.emplace_back([drawn = reinterpret_cast<Signal*>(*info->pWaitSemaphores)] { drawn->time = never; });
  VkResult worst = VK_SUCCESS;
  for (std::uint32_t i = 0; i < info->swapchainCount; ++i) {
    VkSwapchainKHR swapchain = info->pSwapchains[i];
    const VkResult result = swapchain->is_out_of_date ? VK_ERROR_OUT_OF_DATE_KHR : VK_SUCCESS;
    if (info->pResults != nullptr) info->pResults[i] = result;
    worst = std::min(worst, result);
    const Frame frame{0, ids != nullptr ? ids->pPresentIds[i] : 0, times != nullptr ? times->pTimes[i].presentID : 0};
    require(frame.id == 0 || frame.id > std::exchange(swapchain->last_id, frame.id), "a present id that does not rise");
    if (result != VK_SUCCESS) continue;
    ++swapchain->presents;
    queue->jobs.emplace_back([=, time = now()] { show(swapchain, frame, time, std::max(time, queue->busy_until)); });
  }
  world_changed.notify_all();
  return worst;
}

VkResult acquire(VkDevice /*device*/, VkSwapchainKHR swapchain, std::uint64_t /*timeout*/, VkSemaphore semaphore,
                 VkFence /*fence*/, std::uint32_t* image) {
  std::unique_lock lock(world);
  const std::size_t next = swapchain->presents;
  const bool waits = next >= 3 && swapchain->mode == VK_PRESENT_MODE_FIFO_KHR;
  world_changed.wait(lock, [&] { return !waits || swapchain->frames.size() >= next - 1; });
  const Time free = waits ? swapchain->frames[next - 2].shown : 0;
  reinterpret_cast<Signal*>(semaphore)->time = free;
  lock.unlock();
  // Some drivers return at once, and leave the waiting to the GPU.
  if (text_setting("DISPLAY_GPU_WAITS").empty()) sleep_until(free);
  *image = next % 3;
  return VK_SUCCESS;
}

VkResult wait_for_present(VkDevice device, VkSwapchainKHR swapchain, std::uint64_t id, std::uint64_t timeout) {
  require(device->enabled.contains("presentWait"), "a present wait without its feature");
  const Time deadline = now() + static_cast<Time>(std::min<std::uint64_t>(timeout, 1'000'000'000'000));
  ++swapchain->waiters;
  std::unique_lock lock(world);
  require(!swapchain->is_retired, "a wait on a retired swapchain");
  Time shown = never;
  world_changed.wait_for(lock, std::chrono::nanoseconds(deadline - now()), [&] {
    const auto found = std::ranges::find_if(swapchain->frames, [id](const Frame& frame) { return frame.id >= id; });
    return found != swapchain->frames.end() && (shown = found->shown, true);
  });
  lock.unlock();
  sleep_until(std::min(shown, deadline));
  --swapchain->waiters;
  return shown <= deadline ? VK_SUCCESS : VK_TIMEOUT;
}

VkResult tell_of_past(VkDevice /*device*/, VkSwapchainKHR swapchain, std::uint32_t* count,
                      VkPastPresentationTimingGOOGLE* out) {
  const std::lock_guard lock(world);
  const std::uint32_t room = std::exchange(*count, 0);
  for (std::size_t& next = swapchain->told; next < swapchain->frames.size() && swapchain->frames[next].shown <= now();
       ++next) {
    const Frame& frame = swapchain->frames[next];
    if (*count == room) return VK_INCOMPLETE;
    if (!frame.was_replaced) out[(*count)++] = {frame.timing_id, 0, static_cast<std::uint64_t>(frame.shown)};
  }
  return VK_SUCCESS;
}

/// The display has a slow mode, and then the one that it is in.
VkResult list_modes(VkPhysicalDevice /*gpu*/, VkDisplayKHR /*display*/, std::uint32_t* count,
                    VkDisplayModePropertiesKHR* out) {
  *count = 2;
  if (out == nullptr) return VK_SUCCESS;
  out[0] = {reinterpret_cast<VkDisplayModeKHR>(1), {{640, 480}, 24'000}};
  out[1] = {reinterpret_cast<VkDisplayModeKHR>(2),
            {{640, 480}, static_cast<std::uint32_t>(1000 * setting("DISPLAY_HZ", 60))}};
  return VK_SUCCESS;
}

void retire(VkSwapchainKHR swapchain) {
  require(swapchain->waiters == 0, "a swapchain that is retired during a wait");
  swapchain->is_retired = true;
}

}  // namespace

Functions display_functions() {
  return {
      SCRIPTED(vkCreateSwapchainKHR,
               [](auto, auto info, auto, auto out) {
                 if (info->oldSwapchain != VK_NULL_HANDLE) retire(info->oldSwapchain);
                 return *out = new VkSwapchainKHR_T{info->surface, info->presentMode}, VK_SUCCESS;
               }),
      SCRIPTED(vkDestroySwapchainKHR, [](auto, auto swapchain, auto) { retire(swapchain), delete swapchain; }),
      SCRIPTED(vkGetSwapchainImagesKHR, [](auto, auto, auto count, auto) { return *count = 3, VK_SUCCESS; }),
      SCRIPTED(vkGetPhysicalDeviceSurfaceCapabilitiesKHR, [](auto, auto, auto out) { return *out = {3}, VK_SUCCESS; }),
      SCRIPTED(vkGetDisplayModePropertiesKHR, list_modes),
      SCRIPTED(
          vkCreateDisplayModeKHR,
          [](auto, auto, auto, auto, auto out) { return *out = reinterpret_cast<VkDisplayModeKHR>(3), VK_SUCCESS; }),
      SCRIPTED(vkAcquireNextImageKHR, acquire),
      SCRIPTED(vkQueuePresentKHR, present),
      SCRIPTED(vkWaitForPresentKHR, wait_for_present),
      SCRIPTED(vkGetPastPresentationTimingGOOGLE, tell_of_past),
      SCRIPTED(vkGetRefreshCycleDurationGOOGLE,
               [](auto, auto, auto out) { return out->refreshDuration = refresh, VK_SUCCESS; }),
      {"makeOutOfDate",
       reinterpret_cast<PFN_vkVoidFunction>(+[](VkSwapchainKHR swapchain) { swapchain->is_out_of_date = true; })},
  };
}

}  // namespace scripted
