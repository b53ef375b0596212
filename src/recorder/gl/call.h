// Times a graphics call. Call::run is the hot path; everything unusual goes through CarefulCall.
#pragma once

#include <type_traits>

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/core/driver_waits.h"
#include "recorder/core/timed_call.h"
#include "recorder/gl/binding.h"
#include "recorder/gl/hooked_call.h"

namespace frametap::recorder {

/// A call that is not yet bound, is inside another, needs more than timing, or is not timed by the counter.
class CarefulCall {
 public:
  /// Returns the function to call, or null if there is none. Floating-point arguments and results are passed as 0.
  void* begin(Binding& entered, const Word* arguments, const void* caller, Frame frame);
  /// Returns the result to give the app.
  Word end(Word result);

 private:
  HookedCall call_{};
  TimedCall timed_;
  bool is_the_apps_ = false;
  bool is_hooked_ = false;
  bool is_about_objects_ = false;
};

[[gnu::cold]] void store_long_gl_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end);

template <class Result, class... Arguments>
class Call {
 public:
  [[gnu::noinline, gnu::aligned(64)]] static Result run(Arguments... arguments, Binding& binding, const void* caller) {
    if ((binding.call_class.load(std::memory_order_acquire) & stream.hot_classes) == 0 ||
        !stream.active_call.was_left()) [[unlikely]] {
      return run_carefully(arguments..., binding, caller);
    }
    auto* real = reinterpret_cast<Real*>(binding.target.load(std::memory_order_relaxed));
    const std::uint64_t tag = binding.tag.load(std::memory_order_relaxed);
    stream.active_call.enter(FRAMETAP_THIS_FRAME, tag);
    const wire::Ticks start = wire::read_counter();
    const Result result = real(arguments...);
    const wire::Ticks end = wire::read_counter();
    stream.active_call.leave();
    store_graphics_call<store_long_gl_call>(tag, start, end);
    return result;
  }

 private:
  using Real = Result(Arguments...);

  [[gnu::noinline]] static Result run_carefully(Arguments... arguments, Binding& binding, const void* caller) {
    CarefulCall call;
    const Word words[] = {as_word(arguments)..., 0};
    auto* real = reinterpret_cast<Real*>(call.begin(binding, words, caller, FRAMETAP_THIS_FRAME));
    if (real == nullptr) return {};
    const Result result = real(arguments...);
    const Word changed = call.end(as_word(result));
    if constexpr (std::is_floating_point_v<Result>) return result;
    return static_cast<Result>(changed);
  }
};

}  // namespace frametap::recorder
