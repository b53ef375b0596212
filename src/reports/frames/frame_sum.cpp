// frame_sum: the distribution of each frame metric, for each stream.
#include <fmt/format.h>
#include "reports/devices.h"
#include "reports/frames/caveats.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Row metric_row(const FrameStream& stream, const std::string& name, std::vector<Nanoseconds> values) {
  Row row = {stream.name, name, to_cell(values.size())};
  if (values.empty()) {
    row.resize(row.size() + 7);
    return row;
  }
  Distribution times(std::move(values));
  const Moments& moments = times.moments();
  row.insert(row.end(), {moments.mean(), times.percentile(50), times.percentile(95), times.percentile(99),
                         to_cell(moments.min()), to_cell(moments.max()), moments.deviation()});
  return row;
}

Row reported_row(const Capture& capture, const std::string& name, const TimeSummary& times) {
  return {capture.run.provenance.tool,
          name,
          to_cell(times.count),
          times.mean,
          {},
          {},
          {},
          to_cell(times.min),
          to_cell(times.max),
          to_cell(times.deviation)};
}

Table make_frame_sum(const Analysis& analysis) {
  std::vector<Row> rows;
  const FrameCosts& costs = *analysis.frame_costs;
  for (const StreamId id : analysis.capture.streams.ids()) {
    const FrameStream& stream = analysis.capture.streams[id];
    const FrameRange range = analysis.selection.frames_of(stream);
    if (range.size() == 0) continue;
    rows.push_back(metric_row(stream, metric::frame_time.name, frame_times(stream, range)));
    rows.push_back(metric_row(stream, metric::cpu_time.name,
                              measured_in(range, [&](std::size_t index) { return costs.cpu(id, index); })));
    rows.push_back(metric_row(
        stream, metric::gpu_time.name,
        measured_in(after_start_up(stream, range), [&](std::size_t index) { return costs.gpu(id, index); })));
    std::vector<Row> by_device;
    for (const QueueId device : costs.several_queues(id)) {
      std::vector<Nanoseconds> times =
          measured_in(after_start_up(stream, range), [&](std::size_t index) { return costs.gpu(id, index, device); });
      // CUDA may only have prepared what is then drawn.
      if (times.empty() && analysis.capture.is_imported()) continue;
      by_device.push_back(metric_row(stream, fmt::format("GPU time ({})", describe_device(analysis.capture, device)),
                                     std::move(times)));
    }
    if (by_device.size() > 1) std::ranges::move(by_device, std::back_inserter(rows));
    rows.push_back(metric_row(stream, "Present wait",
                              measured_in(range, [&](std::size_t index) { return present_wait(stream, index); })));
    rows.push_back(metric_row(stream, "Display latency",
                              measured_in(range, [&](std::size_t index) { return display_latency(stream, index); })));
  }
  for (const auto& [id, times] : analysis.capture.reported.frame_metrics)
    rows.push_back(reported_row(analysis.capture, id.name, times));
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
      .notes = frame_notes(analysis, FrameDetail::streams),
      .caveats = frame_caveats(analysis, FrameDetail::streams),
  };
}

}  // namespace

extern const Report frame_sum{
    "frame_sum",
    "Frame Summary",
    Report::Kind::summary,
    needs::frame_costs,
    make_frame_sum,
    why_no_frames,
    "A row for each metric of each stream. A stream is one window or surface.\n"
    "Frame time runs from one present's return to the next. Present wait is the time inside the present call.\n"
    "CPU time is how long the presenting thread ran outside that call, and GPU time how long the GPU was at work.\n"
    "Work that overlaps on one GPU counts once, whatever its API. Of several GPUs, each frame's busiest counts.\n"
    "If a stream has work on several devices, each gets a row too.\n"
    "Display latency runs from the start of the present until the frame is shown."};

}  // namespace frametap::inline reports
