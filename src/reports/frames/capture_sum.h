// capture_sum: a capture's chief figures in one row, to stand beside those of others.
#pragma once

#include "analysis/analysis.h"
#include "base/table.h"

namespace frametap::inline reports {

/// It needs RunSummary::folds.
Row figures_of_capture(const Analysis& analysis);
Table capture_table(std::vector<Row> rows);

}  // namespace frametap::inline reports
