// Converts a capture for another tool.
#pragma once

#include <optional>
#include <string>

#include "export/tables/tracy_csv.h"
#include "jobs/input.h"
#include "jobs/output_file.h"

namespace frametap::inline jobs {

struct ExportOptions {
  enum class Type { perfetto, chrome, sqlite, tracy, tracy_csv, folded, ftap, parquet };

  InputChoice input;
  Type type = Type::tracy;
  OutputChoice output;  ///< With no path, it goes beside the input.
  TracyCsvOptions csv;
};

/// As users name them, in the order of the enumeration.
std::vector<std::string> export_types();
std::optional<ExportOptions::Type> export_type(const std::string& name);
std::string extension_of(ExportOptions::Type type);

void run_export(ExportOptions options);
/// For files, folders and iterations, in place of the input's path. Returns the exit status.
int run_export_of_many(const std::vector<std::string>& inputs, ExportOptions options);

}  // namespace frametap::inline jobs
