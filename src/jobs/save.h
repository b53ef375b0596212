// Has a flight recording that is running write what it holds.
#pragma once

#include <sys/types.h>

#include <optional>

#include "jobs/output_file.h"

namespace frametap::inline jobs {

/// With no path, it goes to the recording's next numbered file. The path is printed on standard output.
void run_save(std::optional<pid_t> pid, OutputChoice output);

}  // namespace frametap::inline jobs
