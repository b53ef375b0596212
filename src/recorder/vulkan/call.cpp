#include "recorder/vulkan/call.h"

#include "recorder/core/own_work.h"
#include "recorder/vulkan/device.h"
#include "recorder/vulkan/instance.h"
#include "recorder/vulkan/memory.h"
#include "recorder/vulkan/objects.h"
#include "recorder/vulkan/presents.h"
#include "recorder/vulkan/queues.h"
#include "recorder/vulkan/render_passes.h"
#include "recorder/vulkan/submit.h"
#include "recorder/vulkan/swapchains.h"

namespace frametap::recorder::vulkan {

constinit std::atomic<bool> may_be_hot[wire::vulkan_function_count]{};

namespace {

using wire::Hook;

bool is_between(Hook hook, Hook first, Hook last) { return hook >= first && hook <= last; }

bool is_about_memory(Hook hook) { return is_between(hook, Hook::allocate_memory, Hook::destroy_buffer); }

bool is_about_objects(Hook hook) { return is_between(hook, Hook::create_module, Hook::destroy_framebuffer); }

bool has_hook_to_run(const HookedCall& call) {
  const Hook hook = call.hook();
  if (is_between(hook, Hook::create_instance, Hook::destroy_device)) return true;
  if (hook == Hook::none || call.role != Role::full) return false;
  if (hook == Hook::action) return awaits_action(call.dispatch->device, call.arguments[0]);
  if (is_about_memory(hook))
    return (recording.settings.follows_storage() || hook == Hook::name_object) && recording_is_on();
  if (is_about_objects(hook)) return (hook < Hook::create_view || call.device().times_shaders()) && recording_is_on();
  if (hook == Hook::bind_pipeline) return call.device().times_shaders();
  // An app may poll in a tight loop.
  if (hook == Hook::poll) return call.device().unread_batches.load(std::memory_order_relaxed) != 0;
  return true;
}

/// False for a wait that the app has told not to wait.
bool can_block(const HookedCall& call) {
  if (call.hook() == Hook::await_with_timeout) return call.subject<std::uint64_t>() != 0;
  if (call.hook() == Hook::await_queries) return (call.subject<VkFlags>() & VK_QUERY_RESULT_WAIT_BIT) != 0;
  return call.has(wire::trait::blocking);
}

void before(HookedCall& call) {
  const Hook hook = call.hook();
  if (hook >= Hook::begin_buffer) return before_command(call);
  if (hook >= Hook::create_pool) return before_buffer_call(call);
  if (is_about_memory(hook)) return before_memory_call(call);
  if (is_about_objects(hook)) return before_object_call(call);
  if (hook == Hook::destroy_render_pass) return forget_render_pass(call);
  if (hook == Hook::queue_present) return before_present(call);
  if (is_between(hook, Hook::create_xlib_surface, Hook::destroy_swapchain)) return before_swapchain_call(call);
  if (hook == Hook::submit || hook == Hook::submit_2) return before_submit(call);
  if (hook == Hook::create_instance) return before_create_instance(call);
  if (hook == Hook::destroy_instance) return before_destroy_instance(call);
  if (hook == Hook::create_device) return before_create_device(call);
  if (hook == Hook::destroy_device) return before_destroy_device(call);
}

void after(HookedCall& call) {
  const Hook hook = call.hook();
  if (hook >= Hook::begin_buffer) return after_command(call);
  if (hook >= Hook::create_pool) return after_buffer_call(call);
  if (hook == Hook::create_render_pass || hook == Hook::create_render_pass_2) return note_render_pass(call);
  if (is_about_memory(hook)) return after_memory_call(call);
  if (is_about_objects(hook)) return after_object_call(call);
  if (hook == Hook::get_past_presents) return after_past_presents(call);
  if (is_between(hook, Hook::create_xlib_surface, Hook::destroy_swapchain)) return after_swapchain_call(call);
  if (hook == Hook::get_queue || hook == Hook::get_queue_2) return note_queue(call);
  if (is_between(hook, Hook::begin_queue_label, Hook::insert_queue_label)) return after_queue_label(call);
  if (hook == Hook::create_instance) return after_create_instance(call);
  if (hook == Hook::create_device) return after_create_device(call);
  if (hook == Hook::submit || hook == Hook::submit_2) after_submit(call);
  if (hook == Hook::queue_present) after_present(call);
  if (is_between(hook, Hook::submit, Hook::poll) || hook == Hook::queue_present)
    collect_results(call.device(), call.result == VK_ERROR_DEVICE_LOST);
}

}  // namespace

void* CarefulCall::begin(Frame frame) {
  if (call_.hook() != Hook::create_instance) {
    if (call_.dispatch == nullptr) return nullptr;
    call_.target = call_.dispatch->next[place_of(call_.id)];
  }
  is_hooked_ = has_hook_to_run(call_);
  timed_ = TimedCall(call_.id, frame);
  if (is_hooked_) {
    const OwnWork work;
    before(call_);
  }
  if (call_.target == nullptr) return nullptr;
  is_timed_ = call_.role != Role::absent;
  if (!is_timed_) return call_.target;
  timed_.enter(frame);
  timed_.start(call_.role == Role::full && can_block(call_) ? Waits::for_driver : Waits::not_by_design);
  return call_.target;
}

void CarefulCall::end(Word result) {
  call_.result = static_cast<VkResult>(result);
  if (is_timed_) {
    timed_.stop();
    call_.start = timed_.start_time();
    call_.end = timed_.end_time();
    if (timed_.is_recorded())
      timed_.store(is_hooked_ && call_.hook() == Hook::queue_present ? first_presented(call_) : std::nullopt);
    timed_.leave();
  }
  if (!is_hooked_) return;
  const OwnWork work;
  after(call_);
}

}  // namespace frametap::recorder::vulkan
