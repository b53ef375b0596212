// The log of a Jetson's tegrastats: a line for each moment, with loads, clocks, temperatures and power.
#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "model/spans.h"

namespace frametap::inline importers {

/// Null if none of the file's first lines is one of tegrastats.
std::unique_ptr<CaptureReader> open_tegrastats(const Descriptor& file, const std::string& path);

}  // namespace frametap::inline importers
