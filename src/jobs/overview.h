// The one screen that `profile` ends with: the top calls, the frame figures, the worst stutters and the verdict.
#pragma once

#include <cstdio>
#include <string>
#include "model/spans.h"

namespace frametap::inline jobs {

/// How the overview starts, which is where the app's own output ends in a log.
inline constexpr char overview_heading[] = " ** Run Summary";

/// As FlightOptions::explain.
std::string explain_frame(std::unique_ptr<CaptureReader> reader, Nanoseconds end);

/// It takes at most 22 lines of 100 columns, which leaves two lines of a terminal for the command to type next.
void print_overview(const std::string& path, std::size_t lines_after, std::FILE* out);

}  // namespace frametap::inline jobs
