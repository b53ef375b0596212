#include "recorder/gl/debug_groups.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include "recorder/core/frame_end.h"
#include "recorder/core/labels.h"
#include "recorder/core/own_work.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/batches.h"

namespace frametap::recorder {
namespace {

using wire::Hook;

GpuTimer* range_timer(const Context& context) {
  return context.timer != nullptr && context.timer->times_ranges() ? usable_timer(&context) : nullptr;
}

void end_frame_at(wire::Ticks end, Context& context) {
  if (!recording_is_on()) return;
  mark_thread_at(end);
  end_marked_frame(end, end);
  end_marked_batch(context);
}

}  // namespace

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
  if (recording.settings.trace_opengl != 0) store_note(start, wire::Range{label, end, 0});
  if (GpuTimer* timer = range_timer(context)) {
    const OwnWork work;
    timer->pop_range(depth, start, label);
  }
  if (label == recording.settings.frame_marker) end_frame_at(end, context);
}

void insert_marker(const HookedCall& call, Context& context, wire::Ticks end) {
  // The length comes just before the text. In the two older extensions, 0 stands for text with a NUL.
  const std::uint8_t place = wire::function(call.id).hook_argument;
  const auto length = static_cast<std::int32_t>(call.arguments[place - 1]);
  const auto source = static_cast<std::uint32_t>(call.arguments[0]);
  if (place > 1 && source != GL_DEBUG_SOURCE_APPLICATION && source != GL_DEBUG_SOURCE_THIRD_PARTY) return;
  if (is_frame_marker(reinterpret_cast<const char*>(call.subject()), length == 0 && place == 1 ? -1 : length))
    end_frame_at(end, context);
}

}  // namespace frametap::recorder
