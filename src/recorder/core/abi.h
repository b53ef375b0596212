// How the recorder's entry points meet the app.
#pragma once

#include <cstdint>
#include <type_traits>

#define FRAMETAP_EXPORT extern "C" [[gnu::visibility("default")]]

namespace frametap::recorder {

/// Any integer or pointer argument or result. Wrappers pass the whole register on, whatever part of it is in use.
using Word = std::uintptr_t;

/// Hooks see a floating-point argument or result as 0.
template <class T>
Word as_word(T value) {
  if constexpr (std::is_floating_point_v<T>) return 0;
  return static_cast<Word>(value);
}

}  // namespace frametap::recorder
