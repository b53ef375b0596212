#include "recorder/gl/call.h"

#include "recorder/core/recording.h"
#include "recorder/gl/device.h"
#include "recorder/gl/surfaces.h"

namespace frametap::recorder {
namespace {

using wire::Hook;

/// Even if graphics calls are not traced, their times tell which OS calls were inside them.
bool timing_graphics_calls() { return recording.settings.trace_opengl != 0 || recording.settings.trace_os != 0; }

bool is_true(Word boolean) { return static_cast<std::uint32_t>(boolean) != 0; }

bool presented(Hook hook, Word result) {
  return hook == Hook::present || (hook == Hook::present_unless_false && is_true(result)) ||
         (hook == Hook::present_unless_negative && static_cast<std::int64_t>(result) >= 0);
}

}  // namespace

void* CarefulCall::begin(Binding& entered, const void* caller, Frame frame) {
  Binding& binding = resolve(entered, caller);
  target_ = binding.target.load(std::memory_order_acquire);
  if (target_ == nullptr) return nullptr;
  tag_ = binding.tag.load(std::memory_order_relaxed);

  // What a driver or an interposer calls while it serves the app is part of the app's call. What the app calls from a
  // callback or a signal handler is a call of its own.
  inside_ = stream.active_call.around(frame);
  if (inside_ != 0) outer_ = stream.active_call;
  recorded_ = recording_is_on() && (inside_ == 0 || !is_provider_code(caller));
  if (!recorded_) return target_;

  stream.active_call.enter(frame, tag_);
  if (timing_graphics_calls() && recording.settings.clock == wire::Clock::counter &&
      wire::function(wire::FunctionId{wire::Record{0, tag_}.name()}).hook == Hook::none &&
      binding.hot_target.load(std::memory_order_relaxed) == nullptr) {
    binding.hot_target.store(target_, std::memory_order_release);
  }
  start_ = now();
  return target_;
}

Word CarefulCall::end(const Word* arguments, Word result) {
  if (!recorded_) return result;
  const wire::Ticks end = now();
  const std::uint32_t id = wire::Record{0, tag_}.name();
  const wire::Function& function = wire::function(wire::FunctionId{id});
  const Word argument = arguments[function.hook_argument];

  if (presented(function.hook, result)) {
    store_wide(wire::Kind::present, id, start_, end - start_, inside_, surface_identity(argument));
  } else if (timing_graphics_calls() && inside_ != 0) {
    store_wide(wire::Kind::wide, id, start_, end - start_, inside_);
  } else if (timing_graphics_calls()) {
    store_call(tag_, start_, end);
  }
  if (function.hook == Hook::lookup) {
    result = reinterpret_cast<Word>(
        entry_point_for(reinterpret_cast<const char*>(argument), reinterpret_cast<void*>(result)));
  } else if (function.hook == Hook::create_surface && result != 0) {
    note_new_surface(result);
  } else if (function.hook == Hook::make_current && is_true(result) && argument != 0) {
    report_device(wire::FunctionId{id}, target_, argument);
  }
  stream.active_call = outer_;
  return result;
}

}  // namespace frametap::recorder
