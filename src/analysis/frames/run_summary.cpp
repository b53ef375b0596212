#include "analysis/frames/run_summary.h"

#include <set>

namespace frametap::inline analysis {

RunSummary::RunSummary(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  if (capture.has_events || !capture.streams.empty()) frames = 0;
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    add_frames(analysis, *id);
  } else if (const TimeSummary* reported = capture.reported.frame_metric(metric::frame_time)) {
    frames = reported->count;
    fps = 1e9 / std::max(reported->mean, 1.0);
  }

  duration = capture.progress.end - capture.progress.begin;
  if (!capture.is_imported() && duration > Nanoseconds{})
    overhead_percent = 100 * to_seconds(capture.progress.overhead) / to_seconds(duration);
  // A fleet's summary has no use for the counts, and leaves their fold out.
  for (const NameId id : analysis.durations.ids()) {
    const bool is_reported = index_of(id) < capture.reported.zones.size();
    const std::uint64_t count =
        is_reported ? capture.reported.zones[id].calls.count.value_or(0) : analysis.durations[id].moments.count();
    counts[capture.names[id].category] += analysis.selection.keeps(id) ? count : 0;
  }
  std::set<std::int64_t> pids;
  std::set<std::pair<std::int64_t, std::int64_t>> tids;
  for (const ThreadId id : capture.threads.ids()) {
    if (!analysis.selection.keeps(id) || capture.threads[id].is_silent) continue;
    pids.insert(capture.threads[id].pid);
    tids.emplace(capture.threads[id].pid, capture.threads[id].tid);
  }
  processes = pids.size();
  threads = tids.size();
}

void RunSummary::add_frames(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const StreamStudy& study = analysis.study->of(id);
  frames = study.range.size();
  if (analysis.capture.has_events) bound = bound_of(study.verdict);
  {
    std::vector<Nanoseconds> times = frame_times(stream, study.range);
    if (times.empty()) return;
    frame_time = median_in_place(times);
    if (study.unfinished) times.push_back(study.unfinished->time);
    Distribution all(std::move(times));
    fps = all.rate();
    low_fps = all.slowest_percent_rate();
  }
  const auto median = [](std::vector<Nanoseconds> times) {
    return times.empty() ? std::nullopt : std::optional(median_in_place(times));
  };
  const FrameCosts& costs = *analysis.frame_costs;
  cpu_time = median(measured_in(study.range, [&](std::size_t index) { return costs.cpu(id, index); }));
  gpu_time =
      median(measured_in(after_start_up(stream, study.range), [&](std::size_t index) { return costs.gpu(id, index); }));
  slow_frames = study.sample.slow.size() + (study.unfinished ? 1 : 0);
  missed_vsyncs = study.missed_vsyncs;
}

}  // namespace frametap::inline analysis
