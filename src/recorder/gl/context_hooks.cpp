#include "recorder/gl/context_hooks.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gl/batches.h"
#include "recorder/gl/debug_groups.h"
#include "recorder/gl/memory_hooks.h"
#include "recorder/gl/query_guards.h"

namespace frametap::recorder {
namespace {

using wire::Hook;

void update_hot_classes() {
  const GpuTimer* timer = current_context != nullptr ? current_context->timer : nullptr;
  std::uint8_t hot = UINT8_MAX;
  if (timer != nullptr) {
    hot = call_class::ordinary;
    const bool is_mid_piece =
        timer->is_in_piece() && !times_each_call() && !times_shaders() && !current_context->awaits_window_work();
    if (!recording_is_on() || is_mid_piece) hot |= call_class::gpu_work;
    if (!current_context->bound.is_followed()) hot |= call_class::binding;
    if (!timer->is_in_batch() && !timer->has_results_to_collect()) hot |= call_class::flush;
    if (!timer->has_disjoint_flag()) hot |= call_class::state_getter;
  }
  stream.hot_classes = hot;
}

}  // namespace

std::uint8_t class_of(wire::FunctionId function) {
  const HookedCall call{function};
  if (is_frame_marker(function) || call.has(wire::trait::blocking)) return 0;
  if (wire::function(function).memory_call != 0 && recording.settings.follows_storage()) return 0;
  if (call.hook() == Hook::get_state) return call_class::state_getter;
  if (call.hook() >= Hook::bind_object && call.hook() <= Hook::bind_many) return call_class::binding;
  if (call.hook() == Hook::none || call.hook() == Hook::call_list || call.hook() == Hook::upload ||
      call.hook() == Hook::clear || call.hook() == Hook::blit || call.hook() == Hook::fence) {
    if (call.has(wire::trait::gpu_work)) return call_class::gpu_work;
    return call.has(wire::trait::flush_point) ? call_class::flush : call_class::ordinary;
  }
  return call.hook() >= Hook::begin ? call_class::near_queries : 0;
}

void context_before_call(const HookedCall& call, bool submits) {
  const Hook hook = call.hook();
  if (Context* context = current_context; context != nullptr && context->timer != nullptr) {
    guard_before_call(call, *context);
    batches_before_call(call, *context, submits);
  }
  memory_before_call(call);
  // Before the call, since another thread may be given the handle as soon as it is free.
  if (hook == Hook::destroy_context) forget_context(call.subject());
  if (hook == Hook::terminate) forget_contexts_of(call.subject());
}

void context_after_call(const HookedCall& call, Word result, wire::Ticks start, wire::Ticks end) {
  const Hook hook = call.hook();
  if (hook == Hook::create_context && result != 0) {
    // Closing an X display destroys its contexts, the current one too, with no graphics call.
    if (current_context != nullptr && current_context->handle == result) switch_context(call.id, call.target, 0, 0, 0);
    forget_context(result);
  }
  if (hook == Hook::release_thread) switch_context(call.id, call.target, 0, 0, 0);
  if (hook == Hook::make_current && is_true(result)) {
    switch_context(call.id, call.target, call.arguments[0], call.subject(), call.arguments[1]);
  }

  Context* context = current_context;
  if (context != nullptr && (hook == Hook::push_group || hook == Hook::push_marker)) push_range(call, *context, start);
  if (context != nullptr && hook == Hook::pop_group) pop_range(call, *context, end);
  if (context != nullptr && hook == Hook::insert_marker) insert_marker(call, *context, end);
  if (context != nullptr && context->timer != nullptr) {
    guard_after_call(call, *context);
    batches_after_call(call, *context, start, end);
  }
  memory_after_call(call, result);
  update_hot_classes();
}

void end_frame_in_current_context() {
  // From a debug callback, no GL call may be made.
  if (current_context == nullptr || !stream.active_call.was_left() || !current_context->may_issue_queries()) return;
  end_marked_batch(*current_context);
  update_hot_classes();
}

}  // namespace frametap::recorder
