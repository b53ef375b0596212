#include "reports/stats_table.h"

#include <algorithm>

namespace frametap::inline reports {

std::vector<Summed> summed_by_name(const Analysis& analysis, const std::set<Category>& wanted,
                                   const std::function<Row(NameId, const Name&)>& describe) {
  const auto& names = analysis.capture.names;
  std::vector<NameId> listed;
  for (const NameId id : names.ids()) {
    if (wanted.contains(names[id].category) && analysis.selection.keeps(id) &&
        analysis.durations_of(id).moments.count() > 0)
      listed.push_back(id);
  }
  std::ranges::sort(listed, {}, [&](NameId id) { return std::pair(std::string_view(names[id].text), id); });
  std::vector<Summed> rows;
  rows.reserve(listed.size());
  for (const NameId id : listed) rows.push_back({analysis.durations_of(id), describe(id, names[id])});
  return rows;
}

std::vector<Column> statistic_columns(const std::string& prefix) {
  return {{prefix + "Avg", Quantity::mean_time},
          {prefix + "Med", Quantity::mean_time},
          {prefix + "Min", Quantity::time},
          {prefix + "Max", Quantity::time},
          {prefix + "StdDev", Quantity::mean_time}};
}

Row statistic_cells(const DurationStats& stats) {
  const Moments& all = stats.moments;
  return {all.mean(), stats.median, to_cell(all.min()), to_cell(all.max()), all.deviation()};
}

Table with_stats_columns(std::vector<Row> rows, const char* count_heading, const std::vector<Column>& last_columns) {
  return {joined<Column>({{"Time", Quantity::share}, {"Total Time", Quantity::time}, {count_heading, Quantity::count}},
                         statistic_columns(), last_columns),
          rows_from(std::move(rows))};
}

Table stats_table(std::vector<Summed> rows, const char* count_heading, const std::vector<Column>& last_columns) {
  std::ranges::stable_sort(rows, std::greater(), [](const Summed& row) { return row.stats.moments.total(); });
  Nanoseconds total{};
  for (const Summed& row : rows) total += row.stats.moments.total();
  Table table = with_stats_columns({}, count_heading, last_columns);
  table.next_row = [rows = std::move(rows), total, next = std::size_t{0}](Row& row) mutable {
    if (next == rows.size()) return false;
    const auto& [stats, labels] = rows[next++];
    row = joined<Cell>(
        {share_of(stats.moments.total(), total), to_cell(stats.moments.total()), to_cell(stats.moments.count())},
        statistic_cells(stats), labels);
    return true;
  };
  return table;
}

void sort_by_largest(std::vector<Row>& rows, std::size_t column) {
  std::ranges::stable_sort(rows, std::greater(), [column](const Row& row) {
    const auto* number = std::get_if<std::int64_t>(&row[column]);
    return number != nullptr ? *number : INT64_MIN;
  });
}

Table category_table(const Analysis& analysis, Category wanted, const char* count_heading, const char* name_heading) {
  return stats_table(
      summed_by_name(analysis, {wanted}, [](NameId, const Name& name) { return Row{printed_name(name)}; }),
      count_heading, {{name_heading, Quantity::text}});
}

}  // namespace frametap::inline reports
