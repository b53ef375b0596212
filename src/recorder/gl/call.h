// Times a graphics call. Call::run is the hot path; everything unusual goes through CarefulCall.
#pragma once

#include <type_traits>

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gl/binding.h"

namespace frametap::recorder {

/// A call that is not yet bound, is inside another, has a hook, or is not timed by the counter.
class CarefulCall {
 public:
  /// Returns the function to call, or null if there is none.
  void* begin(Binding& entered, const void* caller, Frame frame);
  /// Returns the result to give the app. Floating-point arguments and results are passed as 0.
  Word end(const Word* arguments, Word result);

 private:
  ActiveCall outer_;
  void* target_ = nullptr;
  std::uint64_t tag_ = 0;
  wire::Ticks start_ = 0;
  std::uint32_t inside_ = 0;
  bool recorded_ = false;
};

template <class Result, class... Arguments>
class Call {
 public:
  [[gnu::noinline, gnu::aligned(64)]] static Result run(Arguments... arguments, Binding& binding, const void* caller) {
    auto* real = reinterpret_cast<Real*>(binding.hot_target.load(std::memory_order_acquire));
    if (real == nullptr || !stream.active_call.was_left()) [[unlikely]] {
      return run_carefully(arguments..., binding, caller);
    }
    const std::uint64_t tag = binding.tag.load(std::memory_order_relaxed);
    stream.active_call.enter(FRAMETAP_THIS_FRAME, tag);
    const wire::Ticks start = wire::read_counter();
    const Result result = real(arguments...);
    const wire::Ticks end = wire::read_counter();
    stream.active_call.leave();
    store_call(tag, start, end);
    return result;
  }

 private:
  using Real = Result(Arguments...);

  template <class T>
  static Word as_word(T value) {
    if constexpr (std::is_floating_point_v<T>) return 0;
    return static_cast<Word>(value);
  }

  [[gnu::noinline]] static Result run_carefully(Arguments... arguments, Binding& binding, const void* caller) {
    CarefulCall call;
    auto* real = reinterpret_cast<Real*>(call.begin(binding, caller, FRAMETAP_THIS_FRAME));
    if (real == nullptr) return {};
    const Result result = real(arguments...);
    const Word words[] = {as_word(arguments)..., 0};
    const Word changed = call.end(words, as_word(result));
    if constexpr (std::is_floating_point_v<Result>) return result;
    return static_cast<Result>(changed);
  }
};

}  // namespace frametap::recorder
