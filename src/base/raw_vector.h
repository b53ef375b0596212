// A vector whose resize() leaves new elements unset, for columns that a loop is about to fill.
#pragma once

#include <memory>
#include <vector>

namespace frametap::inline base {

template <class T>
struct RawAllocator : std::allocator<T> {
  RawAllocator() = default;
  template <class U>
  explicit RawAllocator(const RawAllocator<U>& /*other*/) {}

  /// With arguments, std::allocator_traits constructs as usual.
  void construct(T* place) { ::new (static_cast<void*>(place)) T; }
};

template <class T>
using RawVector = std::vector<T, RawAllocator<T>>;

}  // namespace frametap::inline base
