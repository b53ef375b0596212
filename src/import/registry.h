// Opens a file of any format that frametap reads, chosen by its content.
#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "model/spans.h"

namespace frametap::inline importers {

struct InputFile {
  Descriptor file;
  std::vector<std::uint8_t> start;  ///< Enough to tell its format.
};

/// Fails unless it is a file with something in it.
InputFile open_input(const std::string& path);

struct ImportOptions {
  std::string separator;  ///< Of a table. It is guessed if it is empty.
  /// The arguments of calls and kernels will not be read, so an importer may save the time that they take.
  bool skips_arguments = false;
};

std::unique_ptr<CaptureReader> open_capture(const std::string& path, const ImportOptions& options = {});

/// The summary report in an app's log. Null if it has none. `phase` may be empty.
std::unique_ptr<CaptureReader> open_report_in(const std::string& log, const std::string& phase);

}  // namespace frametap::inline importers
