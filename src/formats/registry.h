// Opens a file of any format that frametap reads, chosen by its content.
#pragma once

#include <memory>
#include <string>

#include "model/spans.h"

namespace frametap {

std::unique_ptr<CaptureReader> open_capture(const std::string& path);

}  // namespace frametap
