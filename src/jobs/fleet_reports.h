// Reports over many captures.
#pragma once

#include "jobs/fleet.h"
#include "reports/report.h"

namespace frametap::inline jobs {

/// Each capture's rows in turn, after its path. `top` applies to each. The rows refer to the fleet.
Table report_of_each(Fleet& fleet, const Report& report, const ReportArguments& arguments,
                     std::optional<std::uint64_t> top);

/// The two come from one pass over the files.
struct FleetSummary {
  Table captures;  ///< A row for each, with the figures of its frames.
  Table stutters;  ///< stutter_sum, over all of them.
};
FleetSummary summarise(Fleet& fleet);

}  // namespace frametap::inline jobs
