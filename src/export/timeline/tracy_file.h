// Writes any capture as a file of Tracy 0.11.1, which every later release opens too.
#pragma once

#include <cstdio>
#include <optional>

#include "model/spans.h"

namespace frametap::tracy {

/// `main_stream` becomes the unnamed set of frames. Returns the number of names that had to share one.
std::size_t write_file(const CaptureReader& reader, std::optional<StreamId> main_stream, std::FILE* file);

}  // namespace frametap::tracy
