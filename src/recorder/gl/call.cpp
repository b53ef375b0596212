#include "recorder/gl/call.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/core/recording.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/context_hooks.h"
#include "recorder/gl/surface_hooks.h"

namespace frametap::recorder {
namespace {

/// Even if graphics calls are not traced, their times tell which OS calls were inside them.
bool timing_graphics_calls() { return recording.settings.trace_opengl != 0 || recording.settings.trace_os != 0; }

}  // namespace

void* CarefulCall::begin(Binding& entered, const Word* arguments, const void* caller, Frame frame) {
  Binding& binding = resolve(entered, caller);
  void* target = binding.target.load(std::memory_order_acquire);
  if (target == nullptr) return nullptr;
  const std::uint64_t tag = binding.tag.load(std::memory_order_relaxed);
  call_ = {wire::FunctionId{wire::Record{0, tag}.name()}, arguments, target};

  // What a driver or an interposer calls while it serves the app is part of the app's call. What the app calls from a
  // callback or a signal handler is a call of its own.
  inside_ = stream.active_call.around(frame);
  if (inside_ != 0) outer_ = stream.active_call;
  is_recorded_ = recording_is_on();
  // Once the recording is over, the recorder's queries remain, and it must still keep them out of the app's way.
  is_the_apps_ = recording.process != nullptr && (inside_ == 0 || !is_provider_code(caller));
  if (!is_the_apps_) return target;

  stream.active_call.enter(frame, tag);
  const std::uint8_t its_class = class_of(call_.id);
  if (its_class != 0 && timing_graphics_calls() && recording.settings.clock == wire::Clock::counter &&
      binding.call_class.load(std::memory_order_relaxed) == 0) {
    binding.call_class.store(its_class, std::memory_order_release);
  }
  is_hooked_ = (its_class & stream.hot_classes) == 0 && !OwnWork::is_around(frame);
  if (is_hooked_) {
    context_before_call(call_, !is_recorded_ || surface_before_call(call_));
    const bool ends_frame = call_.has(wire::trait::present) || is_frame_marker(call_.id);
    is_marked_ = is_recorded_ && can_block(call_) && (ends_frame || may_mark_thread());
  }
  if (is_recorded_) start_ = is_marked_ ? mark_thread_entering(call_.id) : now();
  return target;
}

void CarefulCall::store_event(Word result, wire::Ticks end) const {
  const auto id = static_cast<std::uint32_t>(call_.id);
  const bool is_marker = is_frame_marker(call_.id);
  if (is_marked_ || is_marker) mark_thread_at(end);
  if (is_marker) end_marked_frame(start_, end);
  if (has_presented(call_, result)) {
    store_wide(wire::Kind::present, id, start_, end - start_, inside_, presented_surface(call_));
    look_for_compute_libraries(end);
  } else if (timing_graphics_calls() && inside_ != 0) {
    store_wide(wire::Kind::wide, id, start_, end - start_, inside_);
  } else if (timing_graphics_calls()) {
    store_call(wire::tag(wire::Kind::call, id), start_, end);
  }
}

Word CarefulCall::end(Word result) {
  if (!is_the_apps_) return result;
  const wire::Ticks end = is_recorded_ ? now() : 0;
  if (is_recorded_) store_event(result, end);
  if (is_recorded_ && call_.hook() == wire::Hook::lookup) {
    result = reinterpret_cast<Word>(
        entry_point_for(reinterpret_cast<const char*>(call_.subject()), reinterpret_cast<void*>(result)));
  }
  if (is_hooked_) {
    context_after_call(call_, result, start_, end);
    if (is_recorded_) surface_after_call(call_, result);
  }
  stream.active_call = outer_;
  return result;
}

}  // namespace frametap::recorder
