#include "reports/frames/capture_sum.h"

#include "analysis/frames/run_summary.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"

namespace frametap::inline reports {

Row figures_of_capture(const Analysis& analysis) {
  const RunSummary figures(analysis);
  const auto rate = [](std::optional<double> value) { return value ? Cell(Decimal{*value, 1}) : Cell(); };
  return {analysis.capture.path,       to_cell(figures.frames),
          rate(figures.fps),           rate(figures.low_fps),
          to_cell(figures.frame_time), to_cell(figures.cpu_time),
          to_cell(figures.gpu_time),   figures.slow_frames ? to_cell(*figures.slow_frames) : Cell(),
          name_of(figures.bound),      "ok"};
}

Table capture_table(std::vector<Row> rows) {
  return {.columns = {{"Capture", Quantity::text, Column::Overflow::cut_at_start},
                      {"Frames", Quantity::count},
                      {"FPS", Quantity::value},
                      {"1% Low FPS", Quantity::value},
                      {"Frame Time", Quantity::time},
                      {"CPU Time", Quantity::time},
                      {"GPU Time", Quantity::time},
                      {"Slow Frames", Quantity::count},
                      {"Bound", Quantity::text},
                      {"Status", Quantity::text}},
          .next_row = rows_from(std::move(rows)),
          .unit = in_milliseconds,
          .notes = {"The summary of a capture says why one of its figures is n/a."}};
}

extern const Report capture_sum{
    "capture_sum",
    "Captures",
    Report::Kind::on_request,
    RunSummary::folds,
    +[](const Analysis& analysis) { return capture_table({figures_of_capture(analysis)}); },
    nullptr,
    "A row for each capture, with the figures that summary has for it. The times are medians.\n"
    "They are of its main stream, and Slow Frames leaves out those of the app's start-up.\n"
    "Status is ok, or skipped for a file that could not be read."};

}  // namespace frametap::inline reports
