// Turns another tool's file into a capture in a temporary file. The reports then stream from that, in any order.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "model/sink.h"

namespace frametap::store {

/// `path` is what messages call it.
std::unique_ptr<CaptureReader> import(const std::string& path, const std::function<void(CaptureSink&)>& decode);

}  // namespace frametap::store
