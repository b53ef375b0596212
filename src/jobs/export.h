// Converts a capture for another tool.
#pragma once

#include <string>

#include "reports/tracy_csv.h"

namespace frametap {

struct ExportOptions {
  enum class Type { tracy, tracy_csv };

  std::string path;
  Type type = Type::tracy;
  std::string output;  ///< "-" is standard output.
  bool overwrite = false;
  bool quiet = false;
  TracyCsvOptions csv;
};

void run_export(const ExportOptions& options);

}  // namespace frametap
