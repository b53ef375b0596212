// What an Isaac Sim benchmark measured, from its summary report or from one of its JSON files.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "model/spans.h"

namespace frametap::isaac {

struct Results {
  std::map<std::string, std::string> metadata;
  /// A cell of a table has the name that it has in JSON, such as "Mean GPU Frametime".
  std::vector<Figure> figures;
  /// In milliseconds, by phase and name.
  std::map<std::pair<std::string, std::string>, std::vector<double>> samples;
  std::vector<Diagnostic> diagnostics;
};

/// Each gives nothing for a file that is not of its kind.
std::optional<Results> read_report(const Descriptor& file, const std::string& path);
std::optional<Results> read_json(const Descriptor& file, const std::string& path);

/// Null for a file that is neither. The figures are those of `phase` if the file has it, and else of its measured
/// phase.
std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path, const std::string& phase = "");

}  // namespace frametap::isaac
