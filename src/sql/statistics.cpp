#include "sql/statistics.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace frametap::sql {
namespace {

struct Values {
  std::deque<double> all;
  double fraction = 0.5;
};

/// SQLite gives each group zeroed memory, and calls the last function even after an error.
Values** values_of(sqlite3_context* context) {
  return static_cast<Values**>(sqlite3_aggregate_context(context, sizeof(void*)));
}

void add_value(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const int type = sqlite3_value_numeric_type(arguments[0]);
  if (type == SQLITE_NULL) return;
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
    return sqlite3_result_error(context, "median, percentile and stddev take numbers, and were given text", -1);
  const double which = count > 1 ? sqlite3_value_double(arguments[1]) : 50;
  if (count > 1 && (sqlite3_value_numeric_type(arguments[1]) > SQLITE_FLOAT || which < 0 || which > 100))
    return sqlite3_result_error(context, "percentile takes a column, and then a number from 0 to 100", -1);
  if (which == 1)
    return sqlite3_result_error(
        context, "percentile 1 is the maximum in Spark, and the first percentile elsewhere. Write 0.01, or 100", -1);
  try {
    Values** values = values_of(context);
    if (values == nullptr) throw std::bad_alloc();
    // Spark and DuckDB take a fraction, so a query that is written for them must not be misread.
    if (*values == nullptr) *values = new Values{{}, which < 1 ? which : which / 100};
    (*values)->all.push_back(sqlite3_value_double(arguments[0]));
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  }
}

std::unique_ptr<Values> take_values(sqlite3_context* context) {
  Values** values = values_of(context);
  return std::unique_ptr<Values>(values != nullptr ? *values : nullptr);
}

/// It interpolates linearly between ranks, as the reports do.
void give_percentile(sqlite3_context* context) {
  const std::unique_ptr<Values> values = take_values(context);
  if (!values || values->all.empty()) return;
  std::deque<double>& all = values->all;
  const double rank = values->fraction * static_cast<double>(all.size() - 1);
  const auto below = all.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(all.begin(), below, all.end());
  const double above = below + 1 != all.end() ? *std::min_element(below + 1, all.end()) : *below;
  sqlite3_result_double(context, *below + (above - *below) * (rank - std::floor(rank)));
}

void give_deviation(sqlite3_context* context) {
  const std::unique_ptr<Values> values = take_values(context);
  if (!values || values->all.size() < 2) return;
  const auto count = static_cast<double>(values->all.size());
  double sum = 0, squares = 0;
  for (const double value : values->all) sum += value;
  for (const double value : values->all) squares += (value - sum / count) * (value - sum / count);
  sqlite3_result_double(context, std::sqrt(squares / (count - 1)));
}

}  // namespace

void add_statistics(const Database& database) {
  const auto add = [&](const char* name, int arguments, void (*give)(sqlite3_context*)) {
    const int code = sqlite3_create_function(database.handle(), name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                             nullptr, nullptr, add_value, give);
    if (code != SQLITE_OK) database.complain(code);
  };
  add("median", 1, give_percentile), add("percentile", 2, give_percentile), add("stddev", 1, give_deviation);
}

}  // namespace frametap::sql
