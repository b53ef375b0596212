// How the recorder's entry points meet the app.
#pragma once

#include <cstdint>

#define FRAMETAP_EXPORT extern "C" [[gnu::visibility("default")]]

namespace frametap::recorder {

/// Any integer or pointer argument or result. Wrappers pass the whole register on, whatever part of it is in use.
using Word = std::uintptr_t;

}  // namespace frametap::recorder
