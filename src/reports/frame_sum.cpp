// frame_sum: the distribution of each frame metric, for each stream.
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

Row metric_row(const FrameStream& stream, const std::string& metric, std::vector<Nanoseconds> values) {
  Row row = {stream.name, metric, to_cell(values.size())};
  if (values.empty()) {
    row.resize(row.size() + 7);
    return row;
  }
  const Distribution times(std::move(values));
  const Moments& moments = times.moments();
  row.insert(row.end(), {moments.mean(), times.percentile(50), times.percentile(95), times.percentile(99),
                         to_cell(moments.min()), to_cell(moments.max()), moments.deviation()});
  return row;
}

Table make(const Analysis& analysis) {
  std::vector<Row> rows;
  for (const FrameStream& stream : analysis.capture.streams) {
    const FrameRange range = analysis.selection.frames_of(stream);
    if (range.size() == 0) continue;
    rows.push_back(metric_row(stream, "Frame time", frame_times(stream, range)));
    rows.push_back(metric_row(stream, "Present wait", present_waits(stream, range)));
  }
  return {
      .columns = {{"Stream", Quantity::text},
                  {"Metric", Quantity::text},
                  {"Count", Quantity::count},
                  {"Avg", Quantity::mean_time},
                  {"Med", Quantity::mean_time},
                  {"P95", Quantity::mean_time},
                  {"P99", Quantity::mean_time},
                  {"Min", Quantity::time},
                  {"Max", Quantity::time},
                  {"StdDev", Quantity::mean_time}},
      .next_row = rows_from(std::move(rows)),
      .unit = in_milliseconds,
      .notes = {"Frame time is n/a for a stream with one present: it runs from one present to the next."},
  };
}

}  // namespace

extern const Report frame_sum{
    "frame_sum",
    "Frame Summary",
    Report::Kind::summary,
    needs::nothing,
    make,
    why_no_frames,
    "A row for each metric of each stream. A stream is one window or surface.\n"
    "Frame time runs from one present's return to the next. Present wait is the time inside the present call."};

}  // namespace frametap
