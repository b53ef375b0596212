// Prints the table of a benchmark's iterations, from their records alone.
#pragma once

#include <string>

#include "output/format.h"

namespace frametap::inline jobs {

void run_history(const std::string& benchmark, const std::string& output_dir, const Format& format);

}  // namespace frametap::inline jobs
