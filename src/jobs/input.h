// The one file that a command reads, and the part of it that the user asked about.
#pragma once

#include <memory>
#include <string>

#include "analysis/selection.h"
#include "model/frame_marker.h"

namespace frametap::inline jobs {

struct InputChoice {
  std::string path;
  std::string separator;  ///< Of a table. It is guessed if empty.
  FrameMarker frame_marker;
  Filter filter;
  std::vector<std::string> symbol_folders;

  [[nodiscard]] bool is_whole_file() const { return as_typed().empty(); }
  /// The flags that choose frames and events. It is empty for the whole file.
  [[nodiscard]] std::string as_typed() const;
};

/// It warns of what the file has lost. Without `needs_arguments`, those of calls and kernels may be left out.
std::unique_ptr<CaptureReader> open_chosen(const InputChoice& input, bool needs_arguments = false);

/// The same, with no warning.
std::unique_ptr<CaptureReader> open_quietly(const InputChoice& input, bool needs_arguments);

void warn_of_losses(const std::vector<Diagnostic>& diagnostics);

}  // namespace frametap::inline jobs
