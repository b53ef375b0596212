// Prints reports for a capture.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "jobs/input.h"

namespace frametap::inline jobs {

/// The nth report takes the nth format and the nth output. A short list repeats its last item.
struct StatsOptions {
  InputChoice input;
  std::vector<std::string> reports;  ///< If empty, every summary that has data.
  std::vector<std::string> formats;  ///< "." is column on the console and csv elsewhere.
  std::vector<std::string> outputs;  ///< "-" is the console, "." beside the input, "@..." a command; else a base name.
  std::optional<TimeUnit> unit;
  std::optional<std::uint64_t> top;
  bool overwrite = false;
  bool quiet = false;
  std::FILE* console = stdout;
};

void run_stats(const StatsOptions& options);
/// For files, folders and iterations, in place of the input's path. Returns the exit status.
int run_stats_of_many(const std::vector<std::string>& inputs, StatsOptions options);

/// `topic` is empty for a list, a name for its details, or ALL.
std::string describe_reports(const std::string& topic);
std::string describe_formats(const std::string& topic);

}  // namespace frametap::inline jobs
