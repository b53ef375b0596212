// Reads the chains of structures that the app passes, and makes changed copies. The app's own are never written to.
#pragma once

#include <cstddef>
#include <cstdint>

#include "recorder/core/heap.h"
#include "recorder/vulkan/api.h"

namespace frametap::recorder::vulkan {

/// `type` may be newer than the headers.
template <class T>
const T* find_in_chain(const void* chain, std::int32_t type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const T*>(link);
}

/// Memory that lasts for one call.
class Scratch {
 public:
  Scratch() = default;
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Left unset. Null if there is no memory.
  template <class T>
  T* make(std::size_t count = 1) {
    return static_cast<T*>(take(count * sizeof(T[1])));
  }

  /// With room for `more` at the end.
  template <class T>
  T* copy(const T* items, std::size_t count = 1, std::size_t more = 0) {
    T* result = make<T>(count + more);
    for (std::size_t i = 0; result != nullptr && i < count; ++i) result[i] = items[i];
    return result;
  }

  /// Makes `chain` one in which `link` can be changed, and returns its copy.
  template <class T>
  T* unshare(const void*& chain, const T* link) {
    return static_cast<T*>(copy_chain(chain, link, sizeof(T)));
  }

 private:
  struct alignas(16) Spill {
    Spill* next;
  };

  void* take(std::size_t bytes);
  void* copy_chain(const void*& chain, const void* last, std::size_t size_of_last);

  alignas(16) char near_[512];
  std::size_t used_ = 0;
  Spill* spills_ = nullptr;
};

}  // namespace frametap::recorder::vulkan
