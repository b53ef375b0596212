// A Vulkan call, as the code that runs around it sees it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "recorder/core/abi.h"
#include "recorder/vulkan/chain.h"
#include "recorder/vulkan/dispatch.h"
#include "wire/record.h"

namespace frametap::recorder::vulkan {

struct HookedCall {
  wire::FunctionId id;
  Word* arguments;  ///< A hook may change them before the call. Floating-point ones are 0.
  Dispatch* dispatch;
  Role role = dispatch != nullptr ? dispatch->role : Role::absent;
  void* target = nullptr;
  void* plan = nullptr;  ///< From the hook before the call to the one after it.
  Scratch scratch;

  // Known after the call. The times are 0 once the recording is over.
  VkResult result = VK_SUCCESS;
  wire::Ticks start = 0;
  wire::Ticks end = 0;

  [[nodiscard]] wire::Hook hook() const { return wire::function(id).hook; }
  [[nodiscard]] bool has(std::uint8_t trait) const { return (wire::function(id).traits & trait) != 0; }
  [[nodiscard]] Device& device() const { return *dispatch->device; }

  template <class T>
  [[nodiscard]] T argument(unsigned place) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(arguments[place]);
    } else {
      return static_cast<T>(arguments[place]);
    }
  }
  /// The argument that the hook is about.
  template <class T>
  [[nodiscard]] T subject() const {
    return argument<T>(wire::function(id).hook_argument);
  }
  void replace_subject(const void* value) {
    arguments[wire::function(id).hook_argument] = reinterpret_cast<Word>(value);
  }
  /// The handle that a vkCreate function has made.
  [[nodiscard]] Word created() const { return *argument<const Word*>(3); }
};

}  // namespace frametap::recorder::vulkan
