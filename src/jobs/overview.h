// The one screen that `profile` ends with: the verdict, the frame figures, the top calls and the worst stutters.
#pragma once

#include <cstdio>
#include <string>

namespace frametap::inline jobs {

void print_overview(const std::string& path, std::FILE* out);

}  // namespace frametap::inline jobs
