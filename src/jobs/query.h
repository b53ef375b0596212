// Runs SQL over any file that frametap reads.
#pragma once

#include "export/tables/query.h"
#include "jobs/input.h"
#include "jobs/output_file.h"
#include "output/format.h"

namespace frametap::inline jobs {

struct QueryOptions {
  InputChoice input;
  std::vector<std::string> many;  ///< If not empty, these take the place of the input's path.
  Parameters parameters;
  std::string text;
  Format format;
  OutputChoice output{"-"};
};

/// Returns the exit status.
int run_query(const QueryOptions& options);

}  // namespace frametap::inline jobs
