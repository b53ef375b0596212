// Names of ranges. A name's text goes to the collector once, and a hash stands for it from then on.
#pragma once

#include <cstdint>

#include "wire/notes.h"

namespace frametap::recorder {

/// The text ends at a NUL, or after `length` bytes if that is not negative.
wire::Label label_for(const char* text, std::int32_t length);

/// Whether such a text, which may be null, is the name that --frame-marker gave.
bool is_frame_marker(const char* text, std::int32_t length);

}  // namespace frametap::recorder
