// Reads Chrome's trace JSON, plain or gzipped, as Chrome, Kit, PyTorch, clang and frametap write it.
#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "model/spans.h"

namespace frametap::chrome {

/// Null if the file is not such a trace.
std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path);

}  // namespace frametap::chrome
