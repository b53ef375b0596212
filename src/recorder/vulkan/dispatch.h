// Finds the next layer's functions from any dispatchable handle.
#pragma once

#include <atomic>
#include <cstdint>

#include "recorder/core/abi.h"
#include "recorder/vulkan/api.h"

namespace frametap::recorder::vulkan {

struct Instance;
struct Device;

/// What the layer does with the calls of an instance and of its devices.
enum class Role : std::uint8_t {
  absent,  ///< Nothing: the app gets the next layer's own functions.
  timing,  ///< It times them. They are those of a GL driver, whose frames and GPU work count as OpenGL's.
  full,
};

/// Of an instance or a device. It is used again but never freed, so that a look-up needs no lock.
struct Dispatch {
  /// The loader's table, which every dispatchable object starts with. 0 if this one is free.
  std::atomic<Word> key;
  std::atomic<Dispatch*> following;
  Role role;
  Instance* instance;
  Device* device;  ///< Null for an instance.
  void* next[wire::vulkan_function_count];
};

/// Each starts a list, and has the first object itself.
[[gnu::visibility("hidden")]] extern Dispatch first_device;
[[gnu::visibility("hidden")]] extern Dispatch first_instance;

[[gnu::always_inline]] inline Word key_of(Word handle) { return *reinterpret_cast<const Word*>(handle); }

[[gnu::always_inline]] inline Dispatch* find_in(Dispatch& first, Word key) {
  Dispatch* dispatch = &first;
  while (dispatch->key.load(std::memory_order_acquire) != key) [[unlikely]] {
      dispatch = dispatch->following.load(std::memory_order_acquire);
      if (dispatch == nullptr) break;
    }
  return dispatch;
}

/// Null for a null handle, or one that the layer never saw.
Dispatch* find_dispatch(Word handle);

/// A place in a list, for an object that is about to be made. Null if there is no memory.
Dispatch* reserve_dispatch(Dispatch& first);
inline void publish(Dispatch& dispatch, Word handle) { dispatch.key.store(key_of(handle), std::memory_order_release); }
inline void release(Dispatch& dispatch) { dispatch.key.store(0, std::memory_order_release); }

}  // namespace frametap::recorder::vulkan
