#include "collect/sources/calls/notes.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "collect/sources/calls/text_events.h"

namespace frametap::inline collect {
namespace {

void apply_label(const Event& event, Target& target) {
  const auto* bytes = reinterpret_cast<const char*>(event.following.data());
  wire::Label label = 0;
  if (event.head.value() < sizeof label || event.head.value() > sizeof(wire::LabelText)) return;
  std::memcpy(&label, bytes, sizeof label);
  target.builder.define(label, {bytes + sizeof label, event.head.value() - sizeof label});
}

ThreadLife::Mark convert(const wire::ThreadMark& mark, Nanoseconds time, Target& target) {
  const wire::FunctionId entered{mark.entered - 1};
  const bool has_cpu_time = mark.cpu_time >= 0 && mark.cpu_time >> 56 == 0;
  return {time,
          mark.entered - 1 < wire::function_count ? target.builder.name_of(entered) : no_name,
          has_cpu_time ? std::optional(Nanoseconds(mark.cpu_time)) : std::nullopt,
          mark.has_slept != 0,
          static_cast<double>(mark.polling_share) / wire::ThreadMark::whole,
          mark.for_producer != 0};
}

}  // namespace

void apply_note(const Event& event, Nanoseconds time, CaptureBuilder::Track& track, ThreadStates::Key thread,
                Target& target, Logs& logs) {
  const ProcessId process = track.thread.process;
  const wire::Ticks now = wire::read_clock(target.settings.clock);
  const wire::Ticks ticks = std::min(event.head.first, now + (wire::Ticks{1} << 32));
  if (const auto mark = note_in<wire::ThreadMark>(event))
    return logs.threads.add_mark(thread, convert(*mark, time, target));
  if (const auto note = note_in<wire::GpuBatchBegun>(event)) return logs.gpu.add(track, ticks, *note);
  if (const auto note = note_in<wire::GpuBatch>(event)) return logs.gpu.add(track, ticks, *note);
  if (const auto note = note_in<wire::GpuSpan>(event)) return logs.gpu.add(track, ticks, *note);
  if (const auto note = note_in<wire::UntimedEdges>(event); note && target.window.contains(time))
    return logs.gpu.add(*note);
  const auto add_range = [&](NameId name, wire::Ticks end) {
    const Nanoseconds until = std::max(time, target.scale.to_time(std::min(end, now)));
    if (until <= target.window.latest_end()) target.builder.add_range(track, name, time, until - time);
  };
  if (const auto range = note_in<wire::Range>(event); range && target.window.contains(time)) {
    return add_range(target.builder.name_of(range->label, (range->is_vulkan != 0 ? vulkan_api : opengl_api).ranges),
                     range->end);
  }
  if (const auto woken = note_in<wire::WakeUp>(event);
      woken && woken->function < wire::function_count && target.window.contains(time)) {
    return add_range(target.builder.name_of(static_cast<wire::FunctionId>(woken->function), Category::wake_up),
                     woken->end);
  }
  if (const auto note = note_in<wire::CounterValue>(event); note && target.window.contains(time)) {
    const auto place = static_cast<std::uint32_t>(note->name);
    const auto value = std::bit_cast<double>(note->bits);
    if (!std::isfinite(value)) return target.findings.add(Finding::counter_not_finite);
    if (logs.annotations.is_counter(place))
      target.builder.add(CounterSample{track.pending.thread, logs.annotations.at(place), time, value});
  }
  if (const auto note = note_in<wire::ThreadName>(event))
    return target.builder.name_thread(process, static_cast<std::int64_t>(note->tid), text_of(note->name));
  if (const auto note = note_in<wire::TracyClient>(event)) return logs.tracy.add(track.thread, time, *note);
  if (const auto note = note_in<wire::GlObject>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::VulkanObject>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::ContextChange>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::ObjectLabel>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::DriverMemory>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::ResidentPeak>(event)) return logs.memory.add(process, time, *note);
  if (const auto note = note_in<wire::Showing>(event)) return logs.display.add(process, time, *note);
  if (const auto note = note_in<wire::SyncValues>(event)) return logs.display.add(process, time, *note);
  if (const auto note = note_in<wire::RefreshRate>(event)) return logs.display.add(process, *note);
  if (const auto note = note_in<wire::SwapInterval>(event)) return logs.display.add(process, *note);
  if (const auto note = note_in<wire::SurfaceNote>(event)) return logs.display.add(process, *note);
  if (const auto note = note_in<wire::DeviceNote>(event); note && note->device != wire::opengl_device) {
    logs.memory.add(process, time, *note);
    target.builder.name_device(target.builder.device_of(process, note->device), text_of(note->name));
    if (add_device(vulkan_api, text_of(note->name), target.run)) target.builder.writer().catalog().run = target.run;
  }
  if (wire::NoteType{event.head.name()} == wire::LabelText::type) apply_label(event, target);
}

}  // namespace frametap::inline collect
