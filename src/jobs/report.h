// Writes the page for one run, or for a comparison.
#pragma once

#include "jobs/compare.h"
#include "jobs/input.h"
#include "jobs/output_file.h"

namespace frametap::inline jobs {

struct ReportOptions {
  CompareOptions comparing;  ///< It has the inputs, the filter and the frame marker, for one run too.
  OutputChoice output;
};

void run_report(const ReportOptions& options);

}  // namespace frametap::inline jobs
