// Tells a new surface from a destroyed one whose handle it has been given.
#pragma once

#include <cstdint>

#include "recorder/core/abi.h"

namespace frametap::recorder {

void note_new_surface(Word handle);

/// A number for the surface that has this handle now, unique in the process.
std::uint64_t surface_identity(Word handle);

}  // namespace frametap::recorder
