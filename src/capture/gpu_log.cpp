#include "capture/gpu_log.h"

#include <algorithm>

namespace frametap {
namespace {

/// Processes that die leave their batches behind.
constexpr std::size_t most_in_flight = 65536;

Nanoseconds part_of(Nanoseconds time, wire::Ticks part, wire::Ticks whole) {
  if (part >= whole) return time;
  return Nanoseconds(static_cast<std::int64_t>(__uint128_t{part} * static_cast<std::uint64_t>(time.count()) / whole));
}

void add_finding(wire::GpuOutcome outcome, Findings& findings) {
  if (outcome == wire::GpuOutcome::disjoint) findings.add(Finding::gpu_disjoint);
  if (outcome == wire::GpuOutcome::implausible) findings.add(Finding::gpu_implausible);
  if (outcome == wire::GpuOutcome::too_many) findings.add(Finding::gpu_too_many);
  if (outcome == wire::GpuOutcome::interrupted) findings.add(Finding::gpu_interrupted);
  if (outcome == wire::GpuOutcome::context_lost) findings.add(Finding::gpu_context_lost);
}

}  // namespace

GpuWork GpuLog::convert(ThreadId thread, wire::Ticks issued, wire::Ticks start, wire::Ticks end,
                        wire::Ticks busy) const {
  // The clocks' error may put the end a little in the future, but only damage puts it far.
  const wire::Ticks horizon = wire::read_clock(target_.settings.clock) + (wire::Ticks{1} << 32);
  start = std::min(start, horizon);
  end = std::clamp(end, start, horizon);
  GpuWork work{
      thread, no_name, target_.scale.to_time(issued), true, target_.scale.to_time(start), target_.scale.to_time(end)};
  work.busy = work.certain = part_of(work.end - work.start, busy, end - start);
  return work;
}

void GpuLog::write_if_whole(std::map<Key, Halves>::iterator batch) {
  const auto& [issuer, result] = batch->second;
  if (!issuer || !result) return;
  GpuWork work = convert(*issuer, std::get<0>(batch->first), result->start, result->end, result->busy);
  work.certain = part_of(work.busy, result->certain, result->busy);
  work.is_measured = result->outcome == wire::GpuOutcome::measured;
  if (target_.window.contains(work.issued)) {
    add_finding(result->outcome, target_.findings);
    target_.builder.add(work);
  }
  batches_.erase(batch);
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatchBegun& note) {
  if (batches_.size() >= most_in_flight) {
    batches_.begin()->second.result = wire::GpuBatch{0, wire::GpuOutcome::unfinished};
    batches_.begin()->second.issuer = batches_.begin()->second.issuer.value_or(track.pending.thread);
    write_if_whole(batches_.begin());
  }
  const auto batch = batches_.try_emplace({issued, track.thread.process, note.context}).first;
  batch->second.issuer = track.pending.thread;
  write_if_whole(batch);
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatch& note) {
  const auto batch = batches_.try_emplace({issued, track.thread.process, note.context}).first;
  batch->second.result = note;
  write_if_whole(batch);
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuSpan& note) {
  GpuWork work = convert(track.pending.thread, issued, note.start, note.end, note.busy);
  if (!target_.window.contains(work.issued)) return;
  if (note.label >= wire::lowest_label) {
    work.name = target_.builder.name_of(note.label, Category::opengl_gpu_range);
  } else if (note.label < wire::graphics_function_count) {
    work.name = target_.builder.name_of(static_cast<wire::FunctionId>(note.label), Category::opengl_gpu);
  } else {
    return;
  }
  target_.builder.add(work);
}

void GpuLog::finish() {
  while (!batches_.empty()) {
    const auto batch = batches_.begin();
    if (!batch->second.issuer) {
      batches_.erase(batch);
      continue;
    }
    batch->second.result = wire::GpuBatch{0, wire::GpuOutcome::unfinished};
    write_if_whole(batch);
  }
}

}  // namespace frametap
