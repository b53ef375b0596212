#include "analysis/analysis.h"

namespace frametap::inline analysis {
namespace {

/// The GPU's ranges and calls as spans, each at the time when it was issued. The pass also adds up `totals` afresh.
BatchSource gpu_spans(const CaptureReader& reader, const Selection& selection, ById<QueueId, GpuTotals>& totals) {
  totals = ById<QueueId, GpuTotals>(reader.capture().queues.size());
  return
      [&selection, &totals, &reader, block = std::size_t{0}, items = std::vector<GpuWork>()](SpanBatch& batch) mutable {
        batch.resize(0);
        while (batch.size() == 0 && reader.read_rows(block++, &items)) {
          for (const GpuWork& work : items) {
            if (!selection.keeps(work.thread) || !selection.keeps(work.issued) || !selection.keeps(work.queue))
              continue;
            if (work.is_batch()) {
              GpuTotals& its = totals[work.queue];
              its = {its.busy + work.busy, its.certain + work.certain(), its.not_measured + (work.is_measured ? 0 : 1)};
            } else if (work.is_measured) {
              batch.add(work.name, work.issued, work.busy);
            }
          }
        }
        return batch.size() > 0;
      };
}

}  // namespace

Analysis::Analysis(const CaptureReader& source, const Filter& chosen, unsigned folds)
    : reader(source),
      capture(source.capture()),
      origin(capture.run.origin),
      filter(chosen),
      selection(capture, chosen) {
  const auto wants = [folds](unsigned fold) { return (folds & fold) != 0; };
  if (wants(needs::frame_calls)) frame_calls.emplace(capture);
  if (wants(needs::frame_costs | needs::study | needs::causes)) {
    const FrameCosts& costs = frame_costs.emplace(reader, selection);
    if (wants(needs::study | needs::causes)) study.emplace(reader, selection, costs, wants(needs::causes));
  }
  std::optional<DurationFold> duration_fold;
  if (wants(needs::durations)) duration_fold.emplace(capture.names.size());

  const bool follows_frames = !capture.streams.empty() && (frame_calls || study);
  if (follows_frames || wants(needs::durations | needs::waits)) {
    const BatchSource next = follows_frames ? reader.spans() : selection.apply(reader.spans());
    for (SpanBatch batch; next(batch);) {
      // A filter chooses frames, and each keeps all of its calls.
      if (frame_calls) frame_calls->add(batch);
      if (study) study->add(batch);
      if (follows_frames && !selection.trim(batch)) continue;
      if (duration_fold) duration_fold->add(batch);
      if (wants(needs::waits)) add_waits(batch, waits);
    }
  }
  if (frame_calls) frame_calls->finish();
  if (duration_fold) durations = std::move(*duration_fold).finish([this] { return selection.apply(reader.spans()); });
  duration_fold.reset();

  if (wants(needs::gpu_durations)) {
    DurationFold fold(capture.names.size());
    const auto pass = [this] { return gpu_spans(reader, selection, gpu_totals); };
    const BatchSource next = pass();
    for (SpanBatch batch; next(batch);) fold.add(batch);
    gpu_durations = std::move(fold).finish(pass);
  }
  if (study && frame_costs)
    study->finish(reader, selection, *frame_costs, [this]() -> const CallStacks& { return stacks(); });
}

Interval Analysis::measured_time() const {
  if (const std::optional<StreamId> id = selection.main_stream()) {
    const FrameStream& stream = capture.streams[*id];
    if (const FrameRange range = selection.frames_of(stream); range.size() > 1)
      return {stream.presents[range.first].end, stream.presents[range.last - 1].end};
  }
  return {std::max(selection.begin(), capture.progress.begin), std::min(selection.end(), capture.progress.end)};
}

std::vector<double> Analysis::frame_energies() const {
  std::vector<double> energies;
  const std::optional<StreamId> id = selection.main_stream();
  // The sensors go on measuring while the other side of a benchmark has its slice.
  if (!id || !capture.run.slices.empty() || sensors().rails().empty()) return energies;
  const FrameRange range = selection.frames_of(capture.streams[*id]);
  for (std::size_t index = std::max(range.first, first_timed(capture.streams[*id])); index < range.last; ++index) {
    if (const auto energy = sensors().energy(interval_of(capture, {*id, static_cast<std::uint32_t>(index)})))
      energies.push_back(*energy);
  }
  return energies;
}

}  // namespace frametap::inline analysis
