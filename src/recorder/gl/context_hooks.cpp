#include "recorder/gl/context_hooks.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <utility>

#include "recorder/core/frame_end.h"
#include "recorder/core/labels.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/contexts.h"

namespace frametap::recorder {
namespace {

using wire::GpuTiming;
using wire::Hook;
using List = Context::List;

constexpr std::uint32_t gl_gpu_disjoint = 0x8FBB;
/// An app may flush or fence after every draw. Beyond this rate, its batches run on to the next flush point.
constexpr double batch_spacing_ns = 100'000;
constexpr std::uint32_t batches_at_once = 64;

/// Some display list has a glBegin or a glEnd without the other. Contexts share their lists.
constinit std::atomic<bool> lists_split_primitives{false};

bool times_each_call() { return recording.settings.gpu_timing == GpuTiming::calls; }

/// The context's timer, if it may make GL calls now.
GpuTimer* usable_timer(const Context* context) {
  return context != nullptr && context->may_issue_queries() && recording_is_on() ? context->timer : nullptr;
}

void update_hot_classes() {
  const GpuTimer* timer = current_context != nullptr ? current_context->timer : nullptr;
  std::uint8_t hot = UINT8_MAX;
  if (timer != nullptr) {
    hot = call_class::ordinary;
    if (!recording_is_on() || (timer->is_in_piece() && !times_each_call())) hot |= call_class::gpu_work;
    if (!timer->is_in_batch() && !timer->has_results_to_collect()) hot |= call_class::flush;
    if (!timer->has_disjoint_flag()) hot |= call_class::state_getter;
  }
  stream.hot_classes = hot;
}

void begin_work(const HookedCall& call, Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || timer->is_in_piece()) return;
  const OwnWork work;
  context.upload_began_piece = call.hook() == Hook::upload;
  timer->begin_piece(times_each_call() ? static_cast<wire::Label>(call.id) : wire::no_marker);
}

void end_work(Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || !timer->is_in_piece()) return;
  const OwnWork work;
  timer->end_piece();
}

void end_batch(Context& context, bool submits) {
  if (context.timer == nullptr || !recording_is_on()) return;
  end_work(context);
  context.timer->end_batch();
  if (submits) context.timer->submit();
}

void collect(const Context& context, GpuTimer::Look look) {
  if (GpuTimer* timer = usable_timer(&context)) {
    const OwnWork work;
    timer->collect(look);
  }
}

void collect_after_frame(const Context& context) {
  if (GpuTimer* timer = usable_timer(&context)) {
    const OwnWork work;
    timer->collect_after_frame();
  }
}

void collect_after_flush(const HookedCall& call, const Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || timer->is_in_batch() || !timer->has_results_to_collect()) return;
  const OwnWork work;
  // A context that comes back has been away since its last batch.
  timer->collect_after_flush(call.hook() == Hook::make_current ? GpuTimer::Look::at_all : GpuTimer::Look::at_older);
}

bool asks_for_result(const HookedCall& call) {
  return static_cast<std::uint32_t>(call.arguments[1]) == GL_QUERY_RESULT;
}

/// Most apps read a query only when it is ready. One that waits for it makes the driver flush, and will do so again.
void learn_from_query_read(Context& context, wire::Ticks duration) {
  constexpr std::uint32_t remembered_for = 32;
  std::uint32_t& reads = context.query_reads_that_flush;
  reads = duration > ticks_in(200e3) ? remembered_for : reads - (reads > 0 ? 1 : 0);
}

bool is_flush_point(const HookedCall& call, Context& context) {
  if (call.hook() == Hook::read_query) return asks_for_result(call) && context.query_reads_that_flush > 0;
  if (!call.has(wire::trait::flush_point)) return false;
  // Apps map buffers to write into them at every draw, and that seldom flushes.
  if (call.hook() == Hook::map) return call.subject32() != GL_WRITE_ONLY;
  if (call.hook() == Hook::map_range) return can_block(call) && (call.subject32() & GL_MAP_READ_BIT) != 0;
  if (call.hook() == Hook::make_current)
    return call.subject() != context.handle || call.arguments[1] != context.draw_surface;
  return can_block(call) || !context.timer->is_in_batch() ||
         context.batches.take(now(), ticks_in(batch_spacing_ns), batches_at_once);
}

void keep_clear_of_queries(const HookedCall& call, Context& context) {
  if (context.is_in_primitive || (call.hook() == Hook::delete_queries && call.subject() == 0)) return;
  const OwnWork work;
  if (call.hook() != Hook::delete_queries) return context.timer->keep_clear_of(call.subject32());
  context.timer->keep_clear_of_deletion(reinterpret_cast<const unsigned*>(call.subject()),
                                        static_cast<int>(call.arguments[0]));
}

template <class Value>
void share_disjoint_flag(GpuTimer& timer, Word address) {
  auto& value = *reinterpret_cast<Value*>(address);
  if (timer.share_disjoint_flag(value != 0) && value == 0) value = 1;
}

void share_disjoint_flag(const HookedCall& call, GpuTimer& timer) {
  const char* name = wire::name_of(call.id);
  const Word value = call.arguments[1];
  if (after_prefix(name, "glGetBoolean") != nullptr) return share_disjoint_flag<std::uint8_t>(timer, value);
  if (after_prefix(name, "glGetFloat") != nullptr) return share_disjoint_flag<float>(timer, value);
  if (after_prefix(name, "glGetInteger64") != nullptr) return share_disjoint_flag<std::int64_t>(timer, value);
  share_disjoint_flag<std::int32_t>(timer, value);
}

GpuTimer* range_timer(const Context& context) {
  return context.timer != nullptr && context.timer->times_ranges() ? usable_timer(&context) : nullptr;
}

void push_range(const HookedCall& call, Context& context, wire::Ticks start) {
  auto length = static_cast<std::int32_t>(call.arguments[call.hook() == Hook::push_group ? 2 : 0]);
  if (call.hook() == Hook::push_group) {
    // With another source the call fails, and the driver has not looked at the text.
    const auto source = static_cast<std::uint32_t>(call.arguments[0]);
    if (source != GL_DEBUG_SOURCE_APPLICATION && source != GL_DEBUG_SOURCE_THIRD_PARTY) return;
  } else if (length == 0) {
    length = -1;
  }
  const std::uint32_t depth = context.depth++;
  if (depth >= max_range_depth) return store_text(wire::Topic::ranges_too_deep, {});
  const OwnWork work;
  const char* text = call.subject() != 0 ? reinterpret_cast<const char*>(call.subject()) : "";
  context.ranges[depth] = {label_for(text, length), start};
  if (GpuTimer* timer = range_timer(context)) timer->push_range(depth, start);
}

void pop_range(const HookedCall& call, Context& context, wire::Ticks end) {
  if (context.depth == 0) return store_text(wire::Topic::unmatched_pop, {wire::name_of(call.id)});
  const std::uint32_t depth = --context.depth;
  if (depth >= max_range_depth) return;
  const auto [label, start] = context.ranges[depth];
  if (recording.settings.trace_opengl != 0) store_note(start, wire::Range{label, end});
  if (GpuTimer* timer = range_timer(context)) {
    const OwnWork work;
    timer->pop_range(depth, start, label);
  }
  if (label != recording.settings.frame_marker || !recording_is_on()) return;
  mark_thread_at(end);
  end_marked_frame(end, end);
  end_batch(context, false);
  collect_after_frame(context);
}

void follow_primitives_and_lists(const HookedCall& call, Context& context) {
  if (call.hook() == Hook::begin || call.hook() == Hook::end) {
    const bool begins = call.hook() == Hook::begin;
    if (context.list != List::none && context.list_is_in_primitive == begins) lists_split_primitives = true;
    if (context.list != List::none) context.list_is_in_primitive = begins;
    if (context.list != List::compiling) context.is_in_primitive = begins;
  } else if (call.hook() == Hook::new_list && context.list == List::none && call.arguments[0] != 0) {
    context.list = call.subject32() == GL_COMPILE_AND_EXECUTE ? List::compiling_and_running : List::compiling;
    context.list_is_in_primitive = false;
  } else if (call.hook() == Hook::end_list && context.list != List::none) {
    context.list = List::none;
    if (context.list_is_in_primitive) lists_split_primitives = true;
  }
}

}  // namespace

std::uint8_t class_of(wire::FunctionId function) {
  const HookedCall call{function};
  if (is_frame_marker(function) || call.has(wire::trait::blocking)) return 0;
  if (call.hook() == Hook::get_state) return call_class::state_getter;
  if (call.hook() == Hook::none || call.hook() == Hook::call_list || call.hook() == Hook::upload) {
    if (call.has(wire::trait::gpu_work)) return call_class::gpu_work;
    return call.has(wire::trait::flush_point) ? call_class::flush : call_class::ordinary;
  }
  return call.hook() >= Hook::begin ? call_class::near_queries : 0;
}

void context_before_call(const HookedCall& call, bool submits) {
  const Hook hook = call.hook();
  if (Context* context = current_context; context != nullptr && context->timer != nullptr) {
    const bool runs_list = hook == Hook::new_list && call.subject32() == GL_COMPILE_AND_EXECUTE;
    if ((call.has(wire::trait::gpu_work) && hook != Hook::end) || hook == Hook::begin || runs_list)
      begin_work(call, *context);
    if (hook == Hook::use_query || hook == Hook::read_query || hook == Hook::delete_queries)
      keep_clear_of_queries(call, *context);

    const bool is_last_chance = hook == Hook::release_thread || (hook == Hook::make_current && call.subject() == 0) ||
                                (hook == Hook::destroy_context && call.subject() == context->handle) ||
                                (hook == Hook::terminate && call.subject() == context->display);
    // A flush inside a display list or a primitive cannot be given a timestamp, so the batch runs on if it can.
    const bool can_run_on =
        !context->may_issue_queries() && !call.has(wire::trait::present) && hook != Hook::make_current;
    if (is_last_chance || (!can_run_on && is_flush_point(call, *context))) end_batch(*context, submits);
    if (is_last_chance) collect(*context, GpuTimer::Look::at_all);
  }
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
  if (context != nullptr && context->timer != nullptr) {
    follow_primitives_and_lists(call, *context);
    const bool may_be_in_primitive = hook == Hook::call_list && lists_split_primitives;
    if (times_each_call() && !may_be_in_primitive && (call.has(wire::trait::gpu_work) || hook == Hook::end_list)) {
      end_work(*context);
    }
    // Players upload a picture, and then sleep until it is due. Meanwhile the driver may have sent the upload on.
    if (hook == Hook::upload && std::exchange(context->upload_began_piece, false) &&
        context->batches.take(end, ticks_in(batch_spacing_ns), batches_at_once)) {
      end_work(*context);
    }
    if (hook == Hook::read_query && asks_for_result(call)) learn_from_query_read(*context, end - start);
    if (hook == Hook::get_state && call.subject32() == gl_gpu_disjoint && context->timer->has_disjoint_flag()) {
      share_disjoint_flag(call, *context->timer);
    }

    if (is_frame_marker(call.id) && context->may_issue_queries()) end_batch(*context, false);
    if (hook == Hook::finish) {
      collect(*context, GpuTimer::Look::at_finished);
    } else if (call.has(wire::trait::present) || is_frame_marker(call.id)) {
      collect_after_frame(*context);
    } else if (call.has(wire::trait::flush_point) || hook == Hook::read_query) {
      collect_after_flush(call, *context);
    }
  }
  update_hot_classes();
}

}  // namespace frametap::recorder
