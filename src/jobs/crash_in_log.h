// A script that starts an app may hide the app's crash behind an exit status of 0. Its shell still prints of it.
#pragma once

#include <optional>
#include <string>

namespace frametap {

/// Like "Segmentation fault in line 12 of run.log".
std::optional<std::string> crash_in_log(const std::string& path);

}  // namespace frametap
