#include "collect/sources/gpu/object_log.h"

#include <algorithm>

namespace frametap::inline collect {

void ObjectLog::take(const Note& note) {
  const auto keep = [&](const auto& news) {
    if (news) waiting_.push_back({note.process(), note.track.pending.thread, note.time, *news});
  };
  keep(note.as<wire::ContextChange>()), keep(note.as<wire::ObjectLabel>()), keep(note.as<wire::ObjectChange>());
  keep(note.as<wire::VulkanImage>()), keep(note.as<wire::ObjectUse>());
  keep(note.as<wire::DrawsBegun>()), keep(note.as<wire::DrawsTimed>());
  // Apps make and fill buffers at a great rate, and nothing here depends on that.
  if (const auto object = note.as<wire::GlObject>();
      object && (object->kind != wire::ObjectKind::buffer || object->change == wire::GlChange::deleted))
    keep(object);
  if (const auto object = note.as<wire::VulkanObject>();
      object && object->change >= wire::VulkanObject::Change::destroyed)
    keep(object);
}

void ObjectLog::add(ProcessId process, const Batch& batch) {
  const wire::Settings& settings = target_.settings;
  if ((batch.work.queue == opengl_queue ? settings.opengl_timing : settings.vulkan_timing) == wire::GpuTiming::shaders)
    waiting_.push_back({process, batch.work.thread, target_.now(), batch});
}

Nanoseconds ObjectLog::time_of(wire::Ticks ticks) const { return target_.scale.to_time(std::min(ticks, horizon_)); }

void ObjectLog::write(Process& process, ThreadId thread, const wire::ObjectUse& note) {
  const Nanoseconds start = time_of(note.start), end = std::max(start, time_of(note.end));
  if (!wire::is_graphics(note.function) || !target_.window.contains(start, end)) return;
  const wire::Settings& settings = target_.settings;
  const wire::GpuTiming level = wire::is_vulkan(note.function) ? settings.vulkan_timing : settings.opengl_timing;
  if (!settings.traces(note.function) && level != wire::GpuTiming::shaders) return;
  CallObject row = process.table(note.kind, note.owner).describe(note, names_, target_.builder);
  row.span = {start, end - start, target_.builder.name_of(note.function), thread};
  target_.builder.add(row);
}

void ObjectLog::add_times(Process& process, const wire::DrawsTimed& note) {
  const auto parts = process.batches.find({note.context, note.batch});
  if (parts == process.batches.end()) return;
  auto& [begun, timed] = parts->second;
  if (timed++ >= begun.size()) return;
  BatchPart& part = begun[timed - 1];
  part.row.draws = static_cast<std::int32_t>(std::min<std::uint64_t>(note.draws, INT32_MAX));
  part.end = time_of(note.end);
  part.is_alone = note.is_alone != 0;
  if (note.start != 0) part.start = time_of(note.start);
  if (note.ready != 0) part.ready = time_of(note.ready);
}

void ObjectLog::write(Process& process, const Batch& batch) {
  Parts parts;
  if (auto found = process.batches.extract({batch.context, batch.issued})) parts = std::move(found.mapped());
  if (!batch.work.is_measured || !target_.window.contains(batch.work.issued)) return;
  // Some notes were lost, so the times cannot be matched with the parts.
  if (parts.timed != parts.begun.size()) {
    const NameId unknown = target_.builder.object_name("(unknown)");
    parts.begun = {{{.shader = unknown, .target = unknown}}};
  }
  const auto at_work = [&](Nanoseconds from, Nanoseconds to) {
    return target_.rasterizers.at_work(batch.pid, from, to);
  };
  for (const GpuDraws& row :
       divide_batch(batch.work, batch.free_since, std::move(parts.begun), at_work, target_.builder))
    target_.builder.add(row);
}

void ObjectLog::apply(const TimedNews& timed) {
  Process& process = processes_[timed.process];
  const News& news = timed.news;
  if (const auto* note = std::get_if<wire::ContextChange>(&news))
    process.opengl.apply(*note, [](const ObjectTable&) {});
  if (const auto* note = std::get_if<wire::GlObject>(&news)) process.opengl.of(note->context).apply(*note);
  if (const auto* note = std::get_if<wire::VulkanImage>(&news)) process.vulkan[note->device].apply(*note);
  if (const auto* note = std::get_if<wire::ObjectLabel>(&news))
    process.table(note->kind, note->owner).apply(*note, names_);
  if (const auto* note = std::get_if<wire::ObjectChange>(&news))
    process.table(note->kind, note->owner).apply(*note, names_);
  if (const auto* note = std::get_if<wire::VulkanObject>(&news)) {
    process.vulkan[note->device].apply(
        {.kind = note->kind, .change = wire::ObjectChange::Change::deleted, .handle = note->handle}, names_);
    if (note->change == wire::VulkanObject::Change::device_destroyed) process.vulkan.erase(note->device);
  }
  if (const auto* note = std::get_if<wire::ObjectUse>(&news)) write(process, timed.thread, *note);
  if (const auto* note = std::get_if<wire::DrawsBegun>(&news)) {
    const wire::ObjectKind kind = std::min(note->drawing.shader_kind, note->drawing.target_kind);
    process.batches[{note->context, note->batch}].begun.push_back(
        {kind != wire::ObjectKind::none ? process.table(kind, note->owner).describe(*note, target_.builder)
                                        : GpuDraws{}});
  }
  if (const auto* note = std::get_if<wire::DrawsTimed>(&news)) add_times(process, *note);
  if (const auto* batch = std::get_if<Batch>(&news)) write(process, *batch);
}

void ObjectLog::poll(Nanoseconds time) {
  // The clocks' error may put a time a little in the future, but only damage puts it far.
  horizon_ = wire::read_clock(target_.settings.clock) + (wire::Ticks{1} << 32);
  std::ranges::stable_sort(waiting_, {}, &TimedNews::time);
  auto next = waiting_.begin();
  for (; next != waiting_.end() && next->time < time; ++next) apply(*next);
  waiting_.erase(waiting_.begin(), next);
}

void ObjectLog::forget(ProcessId process) {
  std::ranges::stable_sort(waiting_, {}, &TimedNews::time);
  for (const TimedNews& timed : waiting_) {
    if (timed.process == process) apply(timed);
  }
  std::erase_if(waiting_, [process](const TimedNews& timed) { return timed.process == process; });
  processes_.erase(process);
}

}  // namespace frametap::inline collect
