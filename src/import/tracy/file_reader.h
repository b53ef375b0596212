// Reads a .tracy file in one pass. Its sections have no tags and no lengths, so each is parsed to reach the next.
#pragma once

#include <memory>

#include "base/file.h"
#include "model/sink.h"

namespace frametap::tracy {

enum class Reading {
  everything,
  zones,       ///< Only the CPU zones that took any time.
  self_times,  ///< The same, each with its self time as its duration.
};

/// A file that is cut or damaged gives what came before that, and a warning. Throws Error if that is nothing.
void read_file(Descriptor file, const std::string& path, Reading reading, CaptureSink& sink);

std::unique_ptr<CaptureReader> open(Descriptor file, const std::string& path);

}  // namespace frametap::tracy
