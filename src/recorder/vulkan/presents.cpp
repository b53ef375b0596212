#include "recorder/vulkan/presents.h"

#include <algorithm>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/display/wayland.h"
#include "recorder/vulkan/swapchains.h"

namespace frametap::recorder::vulkan {
namespace {

/// For each swapchain of the call.
struct PresentPlan {
  Swapchain* swapchain;
  std::optional<std::uint64_t> id;  ///< By which the driver will tell of the frame.
};

/// VkSwapchainPresentModeInfoKHR, which is newer than the oldest headers that will do.
struct PresentModes {
  static constexpr std::int32_t type = 1000275003;
  VkBaseInStructure head;
  std::uint32_t count;
  const VkPresentModeKHR* modes;
};

const VkPresentInfoKHR& info_of(const HookedCall& call) { return *call.subject<const VkPresentInfoKHR*>(); }

bool is_queued(VkPresentModeKHR mode) {
  return mode == VK_PRESENT_MODE_FIFO_KHR || mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
}

/// In other modes, the wait also returns for a frame that was thrown away, and nothing tells the two apart.
bool is_awaited(const Swapchain& swapchain) { return swapchain.waiter != nullptr && is_queued(swapchain.mode); }

/// Null unless its present has succeeded.
Swapchain* presented(const HookedCall& call, std::uint32_t place) {
  const VkPresentInfoKHR& info = info_of(call);
  const bool has_succeeded = call.result >= 0 || (info.swapchainCount > 1 && info.pResults != nullptr &&
                                                  call.result != VK_ERROR_DEVICE_LOST && info.pResults[place] >= 0);
  return has_succeeded ? static_cast<const PresentPlan*>(call.plan)[place].swapchain : nullptr;
}

void number_for_display_timing(HookedCall& call, VkPresentInfoKHR& info, PresentPlan* plans) {
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE;
  const std::uint32_t count = info.swapchainCount;
  if (const auto* given = find_in_chain<VkPresentTimesInfoGOOGLE>(info.pNext, type)) {
    for (std::uint32_t i = 0; given->pTimes != nullptr && i < count; ++i) plans[i].id = given->pTimes[i].presentID;
    return;
  }
  auto* added = call.device().can.app_has_display_timing ? nullptr : call.scratch.make<VkPresentTimesInfoGOOGLE>();
  auto* times = added != nullptr ? call.scratch.make<VkPresentTimeGOOGLE>(count) : nullptr;
  if (times == nullptr) return;
  for (std::uint32_t i = 0; i < count; ++i) {
    times[i] = {plans[i].swapchain != nullptr ? static_cast<std::uint32_t>(++plans[i].swapchain->last_id) : 0, 0};
    plans[i].id = times[i].presentID;
  }
  *added = {type, std::exchange(info.pNext, added), count, times};
}

void number_for_present_wait(HookedCall& call, VkPresentInfoKHR& info, PresentPlan* plans) {
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_PRESENT_ID_KHR;
  const std::uint32_t count = info.swapchainCount;
  const auto* numbers = find_in_chain<VkPresentIdKHR>(info.pNext, type);
  if (numbers == nullptr && !call.device().can.app_has_present_ids) {
    auto* added = call.scratch.make<VkPresentIdKHR>();
    auto* ids = added != nullptr ? call.scratch.make<std::uint64_t>(count) : nullptr;
    if (ids == nullptr) return;
    for (std::uint32_t i = 0; i < count; ++i)
      ids[i] = plans[i].swapchain != nullptr ? ++plans[i].swapchain->last_id : 0;
    *added = {type, std::exchange(info.pNext, added), count, ids};
    numbers = added;
  }
  for (std::uint32_t i = 0; numbers != nullptr && numbers->pPresentIds != nullptr && i < count; ++i) {
    if (numbers->pPresentIds[i] != 0) plans[i].id = numbers->pPresentIds[i];
  }
}

/// The collector takes a swap interval to hold from the next present on, so this comes before the present is stored.
void note_mode(Swapchain& swapchain, const PresentModes* modes, std::uint32_t place) {
  if (modes != nullptr && place < modes->count) swapchain.mode = modes->modes[place];
  const bool waits = is_queued(swapchain.mode);
  if (swapchain.surface.waits_for_vblank.exchange(waits, std::memory_order_relaxed) != waits)
    store_note(now(), wire::SwapInterval{swapchain.surface.identity, waits ? 1 : 0});
}

}  // namespace

void before_present(HookedCall& call) {
  const Device& device = call.device();
  VkPresentInfoKHR* info = recording_is_on() ? call.scratch.copy(&info_of(call)) : nullptr;
  PresentPlan* plans = info != nullptr ? call.scratch.make<PresentPlan>(info->swapchainCount) : nullptr;
  if (plans == nullptr) return;
  call.plan = plans;
  call.replace_subject(info);
  const std::uint32_t count = info->swapchainCount;
  for (std::uint32_t i = 0; i < count; ++i) plans[i] = {find_swapchain(device, info->pSwapchains[i])};
  if (count > 1 && info->pResults == nullptr) {
    info->pResults = call.scratch.make<VkResult>(count);
    if (info->pResults != nullptr) std::fill_n(info->pResults, count, VK_ERROR_UNKNOWN);
  }
  if (device.can.display_timing) number_for_display_timing(call, *info, plans);
  if (device.can.present_wait) number_for_present_wait(call, *info, plans);

  const auto* modes = find_in_chain<PresentModes>(info->pNext, PresentModes::type);
  for (std::uint32_t i = 0; i < count; ++i) {
    Swapchain* swapchain = plans[i].swapchain;
    if (swapchain == nullptr) continue;
    note_mode(*swapchain, modes, i);
    // An app that has display timing of its own may never read it.
    const bool driver_tells =
        plans[i].id && (is_awaited(*swapchain) || (swapchain->timing != nullptr && !device.can.app_has_display_timing));
    const Surface& surface = swapchain->surface;
    if (swapchain->wayland_display != 0 && !driver_tells)
      request_wayland_feedback(swapchain->wayland_display, surface.window, surface.identity, surface.presents + 1);
  }
}

std::optional<std::uint64_t> first_presented(const HookedCall& call) {
  for (std::uint32_t i = 0; call.plan != nullptr && i < info_of(call).swapchainCount; ++i) {
    if (const Swapchain* swapchain = presented(call, i)) return swapchain->surface.identity;
  }
  return std::nullopt;
}

void after_present(HookedCall& call) {
  bool is_first = true;
  for (std::uint32_t i = 0; call.plan != nullptr && i < info_of(call).swapchainCount; ++i) {
    Swapchain* swapchain = presented(call, i);
    if (swapchain == nullptr) continue;
    if (!std::exchange(is_first, false))
      store_note(call.start, wire::AlsoPresented{swapchain->surface.identity, call.end});
    const std::int64_t frame = ++swapchain->surface.presents;
    if (swapchain->wayland_display != 0)
      collect_wayland_feedback(swapchain->wayland_display, swapchain->surface.window, swapchain->surface.identity,
                               frame);
    const std::optional<std::uint64_t> id = static_cast<const PresentPlan*>(call.plan)[i].id;
    if (!id) continue;
    if (is_awaited(*swapchain)) swapchain->waiter->ask(*id, frame);
    if (swapchain->timing == nullptr) continue;
    swapchain->timing->add_present(static_cast<std::uint32_t>(*id), frame, !is_queued(swapchain->mode));
    if (!call.device().can.app_has_display_timing) swapchain->timing->read_and_report();
  }
}

void after_past_presents(const HookedCall& call) {
  const Swapchain* swapchain = find_swapchain(call.device(), call.subject<VkSwapchainKHR>());
  const auto* records = call.argument<const VkPastPresentationTimingGOOGLE*>(3);
  if (swapchain != nullptr && swapchain->timing != nullptr && records != nullptr && call.result >= 0)
    swapchain->timing->report(records, *call.argument<const std::uint32_t*>(2));
}

}  // namespace frametap::recorder::vulkan
