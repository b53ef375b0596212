// A script that starts an app may hide the app's crash behind an exit status of 0. Its shell still prints of it.
#pragma once

#include <optional>
#include <string>

namespace frametap::inline jobs {

/// Like "Segmentation fault in line 12 of run.log". What follows `stop_text` does not count, unless that is empty.
std::optional<std::string> crash_in_log(const std::string& path, const std::string& stop_text);

}  // namespace frametap::inline jobs
