#include "recorder/vulkan/present_waiter.h"

#include <linux/futex.h>
#include <sys/prctl.h>

#include "recorder/core/own_work.h"
#include "recorder/core/system_call.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder::vulkan {
namespace {

/// A wait cannot be interrupted, so this is how long the app may have to wait for the thread to end.
constexpr std::uint64_t slice_ns = 4'000'000;

constinit Mutex waiters_mutex;
constinit PresentWaiter* waiters = nullptr;
constinit std::atomic<long> process_with_waiters{0};

}  // namespace

PresentWaiter* PresentWaiter::start(const Device& device, VkSwapchainKHR swapchain, std::uint64_t surface) {
  auto* waiter = create<PresentWaiter>(device, swapchain, surface);
  if (waiter == nullptr) return nullptr;
  waiter->process_ = system_call(SYS_getpid);
  // The thread inherits the mask, so that it never takes a signal of the app's.
  const SignalsBlocked blocked;
  const auto run = [](void* self) -> void* { return static_cast<PresentWaiter*>(self)->run(), nullptr; };
  if (next_pthread_create.as<decltype(pthread_create)>()(&waiter->thread_, nullptr, run, waiter) != 0)
    return destroy(waiter), nullptr;
  // It is registered after the driver's own handlers, and so runs before they take the driver apart.
  if (process_with_waiters.exchange(waiter->process_) == 0) std::atexit(stop_all);
  const Locked locked(waiters_mutex);
  waiter->following_ = std::exchange(waiters, waiter);
  return waiter;
}

void PresentWaiter::finish(PresentWaiter* waiter) {
  if (waiter == nullptr) return;
  {
    const Locked locked(waiters_mutex);
    PresentWaiter** link = &waiters;
    while (*link != waiter) link = &(*link)->following_;
    *link = waiter->following_;
  }
  waiter->stop();
  waiter->report();
  destroy(waiter);
}

void PresentWaiter::stop_all() {
  // A forked child has the handler, but none of the threads.
  if (process_with_waiters.load() != system_call(SYS_getpid)) return;
  const OwnWork work;
  const Locked locked(waiters_mutex);
  for (PresentWaiter* waiter = waiters; waiter != nullptr; waiter = waiter->following_) waiter->stop();
}

void PresentWaiter::wake() {
  ++wake_ups_;
  system_call(SYS_futex, &wake_ups_, FUTEX_WAKE_PRIVATE, 1);
}

void PresentWaiter::stop() {
  if (is_stopped_.exchange(true) || process_ != system_call(SYS_getpid)) return;
  wake();
  pthread_join(thread_, nullptr);
}

void PresentWaiter::answer(std::uint32_t number) {
  const auto wait = [this](std::uint32_t which, std::uint64_t timeout) {
    return FRAMETAP_NEXT(device_, vkWaitForPresentKHR)(device_.handle, swapchain_, questions_[which % capacity].id,
                                                       timeout);
  };
  const auto is_shown = [](VkResult result) { return result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR; };
  const VkResult result = wait(number, slice_ns);
  const wire::Ticks time = now();
  if (result == VK_TIMEOUT) return;
  // If the next frame is there already, this one was shown while the thread had no CPU.
  const bool is_overtaken = is_shown(result) && number + 1 != asked_.load() && is_shown(wait(number + 1, 0));
  questions_[number % capacity].shown = is_shown(result) && !is_overtaken ? time : 0;
  answered_.store(number + 1);
}

void PresentWaiter::run() {
  const OwnWork work;
  system_call(SYS_prctl, PR_SET_NAME, "frametap:vsync");
  for (std::uint32_t seen = wake_ups_.load(); !is_stopped_.load(); seen = wake_ups_.load()) {
    if (const std::uint32_t number = answered_.load(); number != asked_.load()) {
      answer(number);
    } else {
      system_call(SYS_futex, &wake_ups_, FUTEX_WAIT_PRIVATE, seen, nullptr);
    }
  }
}

void PresentWaiter::report() {
  for (; reported_ != answered_.load(); ++reported_) {
    const Question& question = questions_[reported_ % capacity];
    if (question.shown == 0) continue;
    store_note(question.shown, wire::Showing{surface_, question.frame, 0, 0, wire::ShowingSource::present_wait, 0});
  }
}

void PresentWaiter::ask(std::uint64_t id, std::int64_t frame) {
  report();
  const std::uint32_t number = asked_.load();
  if (number - reported_ == capacity) return;
  questions_[number % capacity] = {id, frame};
  asked_.store(number + 1);
  wake();
}

}  // namespace frametap::recorder::vulkan
