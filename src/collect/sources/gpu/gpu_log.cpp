#include "collect/sources/gpu/gpu_log.h"
#include "base/text.h"
#include "collect/sources/calls/text_events.h"
#include "model/diagnostics.h"

#include <fmt/format.h>
#include <algorithm>

namespace frametap::inline collect {
namespace {

/// A context that is never used again leaves its batches behind.
constexpr std::size_t most_in_flight = 65536;

Nanoseconds part_of(Nanoseconds time, wire::Ticks part, wire::Ticks whole) {
  if (part >= whole) return time;
  return Nanoseconds(static_cast<std::int64_t>(__uint128_t{part} * static_cast<std::uint64_t>(time.count()) / whole));
}

void add_finding(wire::GpuOutcome outcome, QueueId device, Findings& findings) {
  const bool is_opengl = device == opengl_queue;
  if (outcome == wire::GpuOutcome::disjoint) findings.add(diagnostics::gpu_clock_disjoint);
  if (outcome == wire::GpuOutcome::implausible) findings.add(diagnostics::gpu_timestamps_wrong);
  if (outcome == wire::GpuOutcome::too_many)
    findings.add(is_opengl ? diagnostics::too_much_gpu_work_in_flight : diagnostics::out_of_queries);
  if (outcome == wire::GpuOutcome::interrupted) findings.add(diagnostics::gpu_timing_interrupted);
  if (outcome == wire::GpuOutcome::waited_for_flip) findings.add(diagnostics::gpu_waited_for_the_display);
  if (outcome == wire::GpuOutcome::not_sampled) findings.add(diagnostics::gpu_time_sampled);
  if (outcome == wire::GpuOutcome::context_lost && is_opengl) findings.add(diagnostics::context_lost);
}

}  // namespace

void GpuLog::take(const Note& note) {
  if (const auto begun = note.as<wire::GpuBatchBegun>()) add(note.track, note.ticks, *begun);
  if (const auto batch = note.as<wire::GpuBatch>()) add(note.track, note.ticks, *batch);
  if (const auto span = note.as<wire::GpuSpan>()) add(note.track, note.ticks, *span);
  if (const auto edges = note.as<wire::UntimedEdges>(); edges && target_.window.contains(note.time)) add(*edges);
  if (const auto device = note.as<wire::DeviceNote>(); device && device->device != wire::opengl_device)
    add(note.process(), *device);
}

void GpuLog::add(ProcessId process, const wire::DeviceNote& note) {
  const std::string name = base::text_of(note.name);
  target_.builder.writer().define(target_.builder.queue_of(process, note.device),
                                  {name, target_.gpus.identify(process, Api::vulkan, name, note.physical_device)});
  add_device(Api::vulkan, name, target_);
}

void GpuLog::flush() {
  const std::string gpu = target_.gpus.of_opengl(target_.gl_renderer);
  if (std::exchange(gpu_of_opengl_, gpu) != gpu) target_.builder.writer().define(opengl_queue, {"OpenGL", gpu});
}

GpuWork GpuLog::convert(ThreadId thread, wire::Ticks issued, wire::Ticks start, wire::Ticks end,
                        wire::Ticks busy) const {
  // The clocks' error may put the end a little in the future, but only damage puts it far.
  const wire::Ticks horizon = wire::read_clock(target_.settings.clock) + (wire::Ticks{1} << 32);
  start = std::min(start, horizon);
  end = std::clamp(end, start, horizon);
  GpuWork work{
      thread, no_name, target_.scale.to_time(issued), true, target_.scale.to_time(start), target_.scale.to_time(end)};
  work.busy = part_of(work.end - work.start, busy, end - start);
  return work;
}

void GpuLog::write_if_whole(std::map<Key, Halves>::iterator batch) {
  const auto& [issuer, result, device, pid] = batch->second;
  if (!issuer || !result) return;
  GpuWork work = convert(*issuer, std::get<0>(batch->first), result->start, result->end, result->busy);
  work.uncertain = work.busy - part_of(work.busy, result->certain, result->busy);
  work.queue = device;
  work.is_measured = result->outcome == wire::GpuOutcome::measured;
  const Whole whole{work,
                    result->outcome,
                    std::get<1>(batch->first),
                    pid,
                    std::get<2>(batch->first),
                    result->shares_submission != 0,
                    std::get<0>(batch->first),
                    work.start};
  const bool is_on_llvmpipe =
      device == opengl_queue && target_.rasterizers.are_in(pid) && !target_.run.gpu_timing[Api::opengl].caveat.empty();
  is_on_llvmpipe ? on_llvmpipe_.push_back(whole) : write(whole);
  batches_.erase(batch);
}

void GpuLog::write(Whole batch) {
  GpuWork& work = batch.work;
  work.is_measured = work.is_measured && !target_.stops.interrupt(batch.pid, work.start, work.end);
  target_.recent.add_work(batch.process, {work, batch.context});
  objects_.add(batch.process, {batch.context, batch.issued, work, batch.pid, batch.free_since});
  if (!target_.window.contains(work.issued)) return;
  add_finding(batch.outcome, work.queue, target_.findings);
  target_.builder.add(
      work.is_measured
          ? work
          : GpuWork{work.thread, no_name, work.issued, false, work.issued, work.issued, {}, {}, work.queue});
}

/// What the timestamps are certain of stands, since it includes the threads' wait for a CPU after they were woken.
void GpuLog::measure_by_threads(Whole& batch) {
  GpuWork& work = batch.work;
  Nanoseconds& last_end = contexts_[{batch.process, batch.context}].last_end;
  const Nanoseconds from = std::max(work.issued, std::exchange(last_end, work.end));
  work.busy = std::max(work.certain(), target_.rasterizers.at_work(batch.pid, from, work.end));
  work.uncertain = {};
  batch.free_since = from;
  work.start = std::min(work.start, work.end - work.busy);
}

/// llvmpipe draws all that is submitted together in one go, tile by tile. The first batch then has the time of all
/// tiles but the last, and the others only their part of that one.
void GpuLog::share_out(std::vector<Whole> scene) {
  if (scene.size() > 1) {
    Nanoseconds all{};
    for (Whole& batch : scene) all += batch.work.busy = std::max(batch.work.busy, Nanoseconds(1));
    Nanoseconds& of_first = scene.front().work.busy;
    const Nanoseconds of_others = all - of_first;
    of_first = std::min(of_first, of_others / (std::ssize(scene) - 1));
    const Nanoseconds in_last_tile = of_first + of_others;
    Nanoseconds time = scene.back().work.end - all;
    for (Whole& batch : scene) {
      batch.work.busy = in_proportion(all, batch.work.busy, in_last_tile);
      batch.work.start = time;
      batch.work.end = time += batch.work.busy;
    }
  }
  for (const Whole& batch : scene) write(batch);
}

void GpuLog::update(bool is_last) {
  for (; !on_llvmpipe_.empty(); on_llvmpipe_.pop_front()) {
    Whole& batch = on_llvmpipe_.front();
    if (batch.work.is_measured) {
      if (!is_last && batch.work.end > target_.rasterizers.known_until()) return;
      measure_by_threads(batch);
    }
    std::vector<Whole>& scene = contexts_[{batch.process, batch.context}].scene;
    if (batch.work.is_measured) scene.push_back(batch);
    if (!batch.work.is_measured || !batch.shares_submission) share_out(std::exchange(scene, {}));
    if (!batch.work.is_measured) write(batch);
  }
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatchBegun& note) {
  if (batches_.size() >= most_in_flight) {
    batches_.begin()->second.result = wire::GpuBatch{0, wire::GpuOutcome::unfinished};
    batches_.begin()->second.issuer = batches_.begin()->second.issuer.value_or(track.pending.thread);
    write_if_whole(batches_.begin());
  }
  const auto batch = batches_.try_emplace({issued, track.thread.process, note.context}).first;
  target_.recent.begin_batch(track.thread, target_.scale.to_time(issued));
  batch->second.issuer = track.pending.thread;
  batch->second.pid = static_cast<pid_t>(track.thread.pid);
  batch->second.device = target_.builder.queue_of(track.thread.process, note.device);
  write_if_whole(batch);
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatch& note) {
  const auto batch = batches_.try_emplace({issued, track.thread.process, note.context}).first;
  batch->second.result = note;
  write_if_whole(batch);
}

void GpuLog::add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuSpan& note) {
  GpuWork work = convert(track.pending.thread, issued, note.start, note.end, note.busy);
  const bool is_range = note.label >= wire::lowest_label;
  if (!is_range && note.label >= wire::graphics_function_count) return;
  if (target_.stops.interrupt(static_cast<pid_t>(track.thread.pid), work.start, work.end)) return;
  const auto function = static_cast<wire::FunctionId>(note.label);
  work.queue = target_.builder.queue_of(track.thread.process, note.device);
  // Submissions do not nest with the labels that span them.
  if (is_range || (wire::function(function).traits & wire::trait::flush_point) == 0)
    target_.recent.add_work(track.thread.process, {work, note.queue, is_range ? note.label : note.label + 1});
  if (!target_.window.contains(work.issued)) return;
  Api api = work.queue == opengl_queue ? Api::opengl : Api::vulkan;
  work.name = is_range ? target_.builder.name_of(note.label, gpu_ranges_of(api))
                       : target_.builder.name_of(function, gpu_work_of(api));
  target_.builder.add(work);
}

std::string GpuLog::text_of(std::uint64_t recent_label) const {
  return recent_label >= wire::lowest_label ? target_.builder.text_of(recent_label)
                                            : wire::name_of(static_cast<wire::FunctionId>(recent_label - 1));
}

void GpuLog::add(const wire::UntimedEdges& note) {
  // In the order of wire::NoStamp.
  constexpr const char* reasons[] = {
      "",
      "some are in command buffers for simultaneous use whose queries cannot be reset between the uses",
      "some lie between the secondary command buffers of a subpass, where Vulkan allows no timestamp",
      "some are inside a render pass on a tiling GPU, and are timed only with --gpu ranges or --gpu calls",
      "frametap could get no more queries from the driver, and a coarser --gpu needs fewer",
      "some timestamps did not come back from the driver",
  };
  if (note.reason > 0 && note.reason < std::size(reasons))
    target_.findings.add(diagnostics::labels_not_timed, reasons[note.reason], note.count);
}

void GpuLog::give_up(std::optional<ProcessId> process) {
  for (auto next = batches_.begin(); next != batches_.end();) {
    const auto batch = next++;
    if (process && process != std::get<ProcessId>(batch->first)) continue;
    if (!batch->second.issuer) {
      batches_.erase(batch);
      continue;
    }
    batch->second.result = wire::GpuBatch{0, wire::GpuOutcome::unfinished};
    write_if_whole(batch);
  }
  if (!on_llvmpipe_.empty() && (!process || std::ranges::count(on_llvmpipe_, *process, &Whole::process) > 0))
    update(true);
  if (process) target_.gpus.forget(*process);
  std::erase_if(contexts_, [&](const auto& entry) {
    return (!process || entry.first.first == process) && (share_out(entry.second.scene), true);
  });
}

}  // namespace frametap::inline collect
