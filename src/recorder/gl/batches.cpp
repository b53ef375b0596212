#include "recorder/gl/batches.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <algorithm>
#include <utility>

#include "recorder/core/driver_waits.h"
#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/display/surfaces.h"
#include "recorder/gl/object_hooks.h"
#include "recorder/gl/query_guards.h"

namespace frametap::recorder {
namespace {

using wire::Hook;

/// An app may flush or fence after every draw. Beyond this rate, its batches run on to the next flush point.
constexpr double batch_spacing_ns = 100'000;
constexpr std::uint32_t batches_at_once = 64;

void begin_work(const HookedCall& call, Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || timer->is_in_piece()) return;
  const OwnWork work;
  context.upload_began_piece = call.hook() == Hook::upload;
  // A driver may leave a present's wait to the next command, and the timestamp comes before the app's own.
  // A flush, too, may do the work that the app's next call would have done.
  const bool may_wait = std::exchange(context.follows_present, false) && !timer->is_software();
  const wire::Ticks start = may_wait || timer->flushes_each_piece() ? now() : 0;
  OwnWork::stands_in_since = start;
  timer->begin_piece(times_each_call() ? static_cast<wire::Label>(call.id) : wire::no_marker);
  OwnWork::stands_in_since = 0;
  if (times_shaders()) timer->describe_piece(context.handle);
  if (const wire::Ticks end = start != 0 ? now() : 0; end - start >= ticks_in(long_call_ns))
    give_wait_to_next_call(start, end);
}

void end_work(Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || !timer->is_in_piece()) return;
  const OwnWork work;
  timer->end_piece();
}

/// A piece has the work of one shader on one render target.
void follow_drawing(const HookedCall& call, Context& context) {
  if (!context.may_issue_queries()) return;
  const wire::Drawing drawing = drawing_of(call, context);
  if (std::exchange(context.drawing_has_changed, false) || drawing != context.timer->drawing()) end_work(context);
  context.timer->set_drawing(drawing);
}

bool is_paced_window(Word handle) {
  const Surface* surface = find_surface(handle);
  return surface != nullptr && surface->platform != wire::Platform::offscreen && surface->swap_interval != 0;
}

/// Where the GPU may be waiting for a flip, the call gets a piece of its own, so that the rest of the frame is exact.
void begin_window_work(const HookedCall& call, Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr) return;
  context.window_is_untouched = false;
  if (timer->is_software() || timer->is_tiling() || !is_paced_window(context.draw_surface))
    return begin_work(call, context);
  context.is_in_own_piece = timer->suspects_flip_waits() || times_each_call();
  if (context.is_in_own_piece) end_work(context);
  const bool has_work_before = timer->is_in_piece();
  begin_work(call, context);
  const bool is_lone_clear = context.is_in_own_piece && call.hook() == Hook::clear;
  timer->note_window_work(is_lone_clear     ? WindowWork::only_a_clear
                          : has_work_before ? WindowWork::somewhere
                                            : WindowWork::at_start);
}

void end_window_work(const HookedCall& call, Context& context) {
  if (!context.may_issue_queries() || !std::exchange(context.is_in_own_piece, false) || times_each_call()) return;
  end_work(context);
  begin_work(call, context);
}

void end_batch(Context& context, bool submits) {
  context.is_in_own_piece = false;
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

void collect_before_present(const Context& context) {
  if (GpuTimer* timer = usable_timer(&context)) {
    const OwnWork work;
    timer->collect_before_present();
  }
}

void collect_after_frame(const Context& context, wire::Ticks present = 0) {
  if (GpuTimer* timer = usable_timer(&context)) {
    const OwnWork work;
    timer->collect_after_frame(present);
  }
}

void collect_after_flush(const HookedCall& call, const Context& context) {
  GpuTimer* timer = usable_timer(&context);
  if (timer == nullptr || timer->is_in_batch() || !timer->has_results_to_collect()) return;
  const OwnWork work;
  // A context that comes back has been away since its last batch, and an app that reads back has waited for it.
  const bool may_be_done = call.hook() == Hook::make_current || can_block(call);
  timer->collect_after_flush(may_be_done ? GpuTimer::Look::at_all : GpuTimer::Look::at_older);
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
  // Some tiling GPUs flush for a timestamp, and not for a fence.
  if (call.hook() == Hook::fence && context.timer->is_tiling()) return false;
  return can_block(call) || !context.timer->is_in_batch() ||
         context.batches.take(now(), ticks_in(batch_spacing_ns), batches_at_once);
}

}  // namespace

bool times_each_call() { return recording.settings.opengl_timing == wire::GpuTiming::calls; }

GpuTimer* usable_timer(const Context* context) {
  return context != nullptr && context->may_issue_queries() && recording_is_on() ? context->timer : nullptr;
}

bool count_plain_draw(const HookedCall& call) {
  const Context* context = current_context;
  GpuTimer* timer = times_shaders() && call.has(wire::trait::draw) ? usable_timer(context) : nullptr;
  if (timer == nullptr || !timer->is_in_piece() || context->awaits_window_work() || context->is_in_own_piece ||
      context->drawing_has_changed || timer->drawing() != drawing_of(call, *context))
    return false;
  timer->count_draw();
  return true;
}

void end_marked_batch(Context& context) {
  end_batch(context, false);
  collect_after_frame(context);
}

void batches_before_call(const HookedCall& call, Context& context, bool submits) {
  const Hook hook = call.hook();
  if (hook == Hook::fence) submits = context.timer->submits_at_fence();
  const bool runs_list = hook == Hook::new_list && call.subject32() == GL_COMPILE_AND_EXECUTE;
  const bool draws = (call.has(wire::trait::draw) && hook != Hook::end) || hook == Hook::begin || hook == Hook::clear ||
                     hook == Hook::blit;
  const bool is_work = (call.has(wire::trait::gpu_work) && hook != Hook::end) || hook == Hook::begin || runs_list;
  if (is_work && times_shaders()) follow_drawing(call, context);
  if (draws && context.awaits_window_work()) {
    begin_window_work(call, context);
  } else if (is_work) {
    begin_work(call, context);
  }
  if (is_work && !runs_list && context.list != Context::List::compiling) context.timer->count_draw();
  const bool is_last_chance = hook == Hook::release_thread || (hook == Hook::make_current && call.subject() == 0) ||
                              (hook == Hook::destroy_context && call.subject() == context.handle) ||
                              (hook == Hook::terminate && call.subject() == context.display);
  // A flush inside a display list or a primitive cannot be given a timestamp, so the batch runs on if it can.
  const bool can_run_on = !context.may_issue_queries() && !call.has(wire::trait::present) && hook != Hook::make_current;
  if (is_last_chance || (!can_run_on && is_flush_point(call, context))) end_batch(context, submits);
  if (is_last_chance) collect(context, GpuTimer::Look::at_all);
  if (call.has(wire::trait::present)) collect_before_present(context);
}

void batches_after_call(const HookedCall& call, Context& context, wire::Ticks start, wire::Ticks end) {
  const Hook hook = call.hook();
  const bool may_be_in_primitive = hook == Hook::call_list && lists_may_split_primitives();
  if (hook == Hook::bind_framebuffer && static_cast<std::uint32_t>(call.arguments[0]) != GL_READ_FRAMEBUFFER)
    context.has_framebuffer_object = call.subject32() != 0;
  if (call.has(wire::trait::gpu_work) && !may_be_in_primitive) end_window_work(call, context);
  if (times_each_call() && !may_be_in_primitive && (call.has(wire::trait::gpu_work) || hook == Hook::end_list)) {
    end_work(context);
  }
  // Players upload a picture, and then sleep until it is due. Meanwhile the driver may have sent the upload on.
  if (hook == Hook::upload && std::exchange(context.upload_began_piece, false) &&
      context.batches.take(end, ticks_in(batch_spacing_ns), batches_at_once)) {
    end_work(context);
  }
  if (hook == Hook::read_query && asks_for_result(call)) learn_from_query_read(context, end - start);

  if (is_frame_marker(call.id) && context.may_issue_queries()) end_batch(context, false);
  if (hook == Hook::finish) {
    collect(context, GpuTimer::Look::at_finished);
  } else if (call.has(wire::trait::present)) {
    context.follows_present = context.window_is_untouched = true;
    collect_after_frame(context, std::max<wire::Ticks>(end - start, 1));
  } else if (is_frame_marker(call.id)) {
    collect_after_frame(context);
  } else if (call.has(wire::trait::flush_point) || hook == Hook::read_query) {
    collect_after_flush(call, context);
  }
}

}  // namespace frametap::recorder
