// Times a Vulkan call. Call::run is the hot path; a call with a hook to run goes through CarefulCall.
#pragma once

#include <type_traits>
#include <utility>

#include "recorder/core/driver_waits.h"
#include "recorder/core/timed_call.h"
#include "recorder/vulkan/command_buffers.h"
#include "recorder/vulkan/hooked_call.h"

namespace frametap::recorder::vulkan {

/// By place in the table: whether the function is timed by the counter, and is not the frame marker.
[[gnu::visibility("hidden")]] extern std::atomic<bool> may_be_hot[wire::vulkan_function_count];

/// Null for vkCreateInstance, which has no handle to go by.
void* entry_point(wire::FunctionId function);

class CarefulCall {
 public:
  CarefulCall(wire::FunctionId function, Word* arguments, Dispatch* dispatch) : call_{function, arguments, dispatch} {}

  /// Returns the function to call. If that is null, the call is over, and result() is what it gives.
  void* begin(Frame frame);
  void end(Word result);

  [[nodiscard]] Word result() const { return static_cast<Word>(call_.result); }

 private:
  HookedCall call_;
  TimedCall timed_;
  bool is_hooked_ = false;
  bool is_timed_ = false;
};

template <class Result, class... Arguments>
class Call {
 public:
  template <wire::FunctionId Function>
  [[gnu::aligned(64)]] static Result run(Arguments... arguments) {
    constexpr wire::Hook hook = wire::function(Function).hook;
    if constexpr (hook == wire::Hook::none || hook == wire::Hook::action || hook == wire::Hook::bind_pipeline) {
      const Word handle = first_of(arguments...);
      const Dispatch* dispatch = find_in(first_device, key_of(handle));
      if (dispatch != nullptr && may_be_hot[place_of(Function)].load(std::memory_order_relaxed) &&
          stream.active_call.was_left() && (hook != wire::Hook::action || !awaits_action(dispatch->device, handle)) &&
          (hook != wire::Hook::bind_pipeline || recording.settings.vulkan_timing != wire::GpuTiming::shaders))
          [[likely]] {
        constexpr std::uint64_t tag = wire::tag(wire::Kind::call, Function);
        auto* real = reinterpret_cast<Real*>(dispatch->next[place_of(Function)]);
        stream.active_call.enter(FRAMETAP_THIS_FRAME, tag);
        const wire::Ticks start = wire::read_counter();
        const Result result = real(arguments...);
        const wire::Ticks end = wire::read_counter();
        stream.active_call.leave();
        store_graphics_call(tag, start, end);
        return result;
      }
    }
    return run_carefully(arguments..., Function);
  }

 private:
  using Real = Result(Arguments...);

  static Word first_of(Word first, auto... /*others*/) { return first; }

  template <class T>
  static T as_changed(T original, Word changed) {
    if constexpr (std::is_floating_point_v<T>) return original;
    return static_cast<T>(changed);
  }

  [[gnu::noinline]] static Result run_carefully(Arguments... arguments, wire::FunctionId function) {
    Word words[] = {as_word(arguments)...};
    CarefulCall call(function, words, find_dispatch(words[0]));
    auto* real = reinterpret_cast<Real*>(call.begin(FRAMETAP_THIS_FRAME));
    if (real == nullptr) return static_cast<Result>(call.result());
    const Result result = [&]<std::size_t... Places>(std::index_sequence<Places...>) {
      return real(as_changed(arguments, words[Places])...);
    }
    (std::index_sequence_for<Arguments...>{});
    call.end(as_word(result));
    return result;
  }
};

}  // namespace frametap::recorder::vulkan
