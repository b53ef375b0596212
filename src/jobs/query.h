// Runs SQL over any file that frametap reads.
#pragma once

#include "jobs/input.h"
#include "jobs/output_file.h"
#include "output/format.h"

namespace frametap::inline jobs {

struct QueryOptions {
  InputChoice input;
  std::string text;
  Format format;
  OutputChoice output{"-"};
};

void run_query(const QueryOptions& options);

}  // namespace frametap::inline jobs
