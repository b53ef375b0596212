// benchmark_sum: all that another tool's benchmark reported.
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Table make_benchmark_sum(const Analysis& analysis) {
  std::vector<Row> rows;
  for (const Figure& figure : analysis.capture.reported.figures)
    rows.push_back({figure.phase, figure.name, figure.value, figure.unit});
  return {{{"Phase", Quantity::text}, {"Name", Quantity::text}, {"Value", Quantity::value}, {"Unit", Quantity::text}},
          rows_from(std::move(rows))};
}

}  // namespace

extern const Report benchmark_sum{"benchmark_sum",
                                  "Benchmark Figures",
                                  Report::Kind::summary,
                                  needs::nothing,
                                  make_benchmark_sum,
                                  why_no_figures,
                                  "A row for each figure in Isaac Sim's summary report or in one of its JSON files, "
                                  "under the name and the unit that\n"
                                  "it has there."};

}  // namespace frametap::inline reports
