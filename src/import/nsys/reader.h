// Reads the SQLite exports of Nsight Systems, as its public documentation describes them.
#pragma once

#include <memory>
#include <string>

#include "model/spans.h"

namespace frametap::nsys {

/// Fails on a database of any other kind.
std::unique_ptr<CaptureReader> open(const std::string& path, bool skips_arguments);

}  // namespace frametap::nsys
