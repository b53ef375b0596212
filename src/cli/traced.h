// The values of profile's --trace.
#pragma once

#include <string>
#include <vector>

#include "collect/recording.h"

namespace frametap::inline cli {

/// Those that frametap records, and none.
std::vector<std::string> trace_values();

/// The values take the place of the default list, unless the first starts with a plus sign.
void apply_trace(const std::vector<std::string>& values, RecordingOptions& options);

}  // namespace frametap::inline cli
