// Entry points for functions that apps look up at run time. Each signature has a pool of them, bound on demand.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "recorder/gl/binding.h"
#include "recorder/gl/call.h"

namespace frametap::recorder {

struct StubPool {
  Binding* bindings = nullptr;
  std::uint32_t size = 0;
  std::atomic<std::uint32_t>* used = nullptr;
  void* (*entry_point)(std::uint32_t place) = nullptr;
};

/// Generated. `index` is wire::Function::stub_pool.
StubPool stub_pool(std::uint8_t index);

template <std::uint32_t Size, class Result, class... Arguments>
class Stubs {
 public:
  static StubPool pool() {
    return {bindings, Size, &used,
            [](std::uint32_t place) { return entry_point(place, std::make_integer_sequence<std::uint32_t, Size>{}); }};
  }

 private:
  template <std::uint32_t Place>
  static Result stub(Arguments... arguments) {
    return Call<Result, Arguments...>::run(arguments..., bindings[Place], __builtin_return_address(0));
  }

  template <std::uint32_t... Places>
  static void* entry_point(std::uint32_t place, std::integer_sequence<std::uint32_t, Places...> /*all*/) {
    static constexpr Result (*stubs[])(Arguments...) = {stub<Places>...};
    return reinterpret_cast<void*>(stubs[place]);
  }

  static inline constinit Binding bindings[Size]{};
  static inline constinit std::atomic<std::uint32_t> used{0};
};

}  // namespace frametap::recorder
