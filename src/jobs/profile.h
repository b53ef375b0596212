// Records an app and tells the user, on standard error, what came of it.
#pragma once

#include "collect/recording.h"
#include "jobs/export.h"

namespace frametap::inline jobs {

struct ProfileOptions {
  RecordingOptions recording;
  std::string tracy_address;  ///< If not empty, it takes the place of the command.
  std::vector<std::string> flags_as_typed;
  bool all_stats = false;  ///< Print every summary report in full.
  std::vector<ExportOptions::Type> exports;
  bool only_records = false;  ///< No summary and no exports, for a capture that is yet to be cut.
};

/// Writes what --export asks for. A failure is a warning.
bool export_beside(const std::string& capture, const ProfileOptions& options);

/// Returns the exit status for frametap.
int run_profile(const ProfileOptions& options);

}  // namespace frametap::inline jobs
