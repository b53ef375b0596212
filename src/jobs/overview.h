// The one screen that `profile` ends with: the verdict, the frame figures, the top calls and the worst stutters.
#pragma once

#include <string>

namespace frametap {

/// To standard error.
void print_overview(const std::string& path);

}  // namespace frametap
