// Reads a .ftap file, up to its first block that is cut short or damaged.
#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "model/spans.h"

namespace frametap::store {

bool recognises(Bytes start);
std::unique_ptr<CaptureReader> open(Descriptor file, const std::string& path);

}  // namespace frametap::store
