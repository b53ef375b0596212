#include "recorder/vulkan/display_timing.h"

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder::vulkan {

void DisplayTiming::add_present(std::uint32_t id, std::int64_t frame, bool may_be_replaced) {
  if (unanswered_.room() == 0) unanswered_.drop(1);
  unanswered_.push({id, may_be_replaced, frame});
  // The window may move to another monitor.
  if (presents_++ % 64 == 0)
    FRAMETAP_NEXT(device_, vkGetRefreshCycleDurationGOOGLE)(device_.handle, swapchain_, &refresh_);
}

void DisplayTiming::report(const VkPastPresentationTimingGOOGLE* records, std::uint32_t count) {
  for (const VkPastPresentationTimingGOOGLE* record = records; record != records + count; ++record) {
    std::uint32_t place = 0;
    while (place < unanswered_.size() && unanswered_[place].id != record->presentID) ++place;
    if (place == unanswered_.size()) continue;
    const std::int64_t age = read_system_clock(CLOCK_MONOTONIC) - static_cast<std::int64_t>(record->actualPresentTime);
    const wire::Ticks time = now();
    // A frame that was never shown has no record, or one with no time.
    for (std::uint32_t i = 0; i <= place; ++i) {
      const bool was_shown = i == place && record->actualPresentTime != 0;
      if (!was_shown && !unanswered_[i].may_be_replaced) continue;
      store_note(time,
                 wire::Showing{surface_, unanswered_[i].frame, age, static_cast<std::int64_t>(refresh_.refreshDuration),
                               wire::ShowingSource::display_timing, was_shown ? 0U : 1U});
    }
    unanswered_.drop(place + 1);
  }
}

void DisplayTiming::read_and_report() {
  VkPastPresentationTimingGOOGLE records[16];
  for (VkResult result = VK_INCOMPLETE; result == VK_INCOMPLETE && !unanswered_.empty();) {
    std::uint32_t count = std::size(records);
    result = FRAMETAP_NEXT(device_, vkGetPastPresentationTimingGOOGLE)(device_.handle, swapchain_, &count, records);
    if (result < 0 || count == 0) return;
    report(records, count);
  }
}

}  // namespace frametap::recorder::vulkan
