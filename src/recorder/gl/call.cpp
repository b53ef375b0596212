#include "recorder/gl/call.h"

#include "recorder/core/own_work.h"
#include "recorder/core/recording.h"
#include "recorder/gl/batches.h"
#include "recorder/gl/context_hooks.h"
#include "recorder/gl/object_hooks.h"
#include "recorder/gl/streams.h"
#include "recorder/gl/surface_hooks.h"

namespace frametap::recorder {

void* CarefulCall::begin(Binding& entered, const Word* arguments, const void* caller, Frame frame) {
  Binding& binding = resolve(entered, caller);
  void* target = binding.target.load(std::memory_order_acquire);
  if (target == nullptr) return nullptr;
  const std::uint64_t tag = binding.tag.load(std::memory_order_relaxed);
  call_ = {wire::FunctionId{wire::Record{0, tag}.name()}, arguments, target};

  // What a driver or an interposer calls while it serves the app is part of the app's call. What the app calls from a
  // callback or a signal handler is a call of its own.
  timed_ = TimedCall(call_.id, frame);
  // Once the recording is over, the recorder's queries remain, and it must still keep them out of the app's way.
  is_the_apps_ = recording.process != nullptr && (!timed_.is_inside_another() || !is_provider_code(caller));
  if (!is_the_apps_) return target;

  timed_.enter(frame);
  const std::uint8_t its_class = class_of(call_.id);
  is_about_objects_ = is_about_objects(call_.id);
  if (its_class != 0 && !is_about_objects_ && is_timed(call_.id) && recording.settings.clock == wire::Clock::counter &&
      binding.call_class.load(std::memory_order_relaxed) == 0) {
    binding.call_class.store(its_class, std::memory_order_release);
  }
  is_hooked_ = (its_class & stream.hot_classes) == 0 && !OwnWork::is_around(frame) &&
               !(its_class == call_class::gpu_work && count_plain_draw(call_));
  if (is_hooked_) context_before_call(call_, !timed_.is_recorded() || surface_before_call(call_));
  timed_.start(is_hooked_ ? waits_of(call_) : Waits::not_by_design);
  return target;
}

Word CarefulCall::end(Word result) {
  if (!is_the_apps_) return result;
  timed_.stop();
  if (timed_.is_recorded()) {
    timed_.store(has_presented(call_, result) ? std::optional(presented_surface(call_)) : std::nullopt);
  }
  if (timed_.is_recorded() && call_.hook() == wire::Hook::lookup) {
    result = reinterpret_cast<Word>(
        entry_point_for(reinterpret_cast<const char*>(call_.subject()), reinterpret_cast<void*>(result)));
  }
  if (is_hooked_) {
    context_after_call(call_, result, timed_.start_time(), timed_.end_time());
    if (timed_.is_recorded()) {
      surface_after_call(call_, result);
      stream_after_call(call_, result);
    }
  }
  if (timed_.is_recorded() && is_about_objects_) {
    objects_after_call(call_, result, timed_.start_time(), timed_.end_time());
  } else if (timed_.is_recorded() && call_.has(wire::trait::gpu_work)) {
    tell_if_slow_draw(call_.id, timed_.start_time(), timed_.end_time());
  }
  timed_.leave();
  return result;
}

void store_long_gl_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end) {
  store_long_call(call_tag, start, end);
  tell_if_slow_draw(wire::FunctionId{wire::Record{0, call_tag}.name()}, start, end);
}

}  // namespace frametap::recorder
