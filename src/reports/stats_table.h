// The table that most summaries are: a share, a total, a count and five statistics for each row, largest total first.
#pragma once

#include <set>

#include "analysis/analysis.h"
#include "base/table.h"

namespace frametap::inline reports {

struct Summed {
  DurationStats stats;
  Row labels;  ///< The cells that follow the statistics.
};

/// A row for each selected name of these categories that has any span, or any work on the GPU.
std::vector<Summed> summed_by_name(const Analysis& analysis, const std::set<Category>& wanted,
                                   const std::function<Row(NameId, const Name&)>& describe);

/// Avg, Med, Min, Max and StdDev, each after `prefix`, and the cells for them.
std::vector<Column> statistic_columns(const std::string& prefix = "");
Row statistic_cells(const DurationStats& stats);

/// Of rows with the same total, the earlier stays first.
Table stats_table(std::vector<Summed> rows, const char* count_heading, const std::vector<Column>& last_columns);
/// For rows that have all their cells.
Table with_stats_columns(std::vector<Row> rows, const char* count_heading, const std::vector<Column>& last_columns);

/// By the whole numbers in a column. What was not measured comes last.
void sort_by_largest(std::vector<Row>& rows, std::size_t column);

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second, const std::vector<T>& third = {}) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

/// The summary of one category, with its names in the last column.
Table category_table(const Analysis& analysis, Category wanted, const char* count_heading, const char* name_heading);

}  // namespace frametap::inline reports
