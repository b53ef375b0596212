#include "collect/sources/memory/memory_log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "model/diagnostics.h"
#include "system/process_memory.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds sample_interval = 100ms;
/// It takes a look at each of the process's descriptors.
constexpr Nanoseconds driver_sample_interval = 1s;

bool has_graphics(const Ledger& ledger) { return ledger.levels().contains(total_gpu_memory); }

}  // namespace

void MemoryLog::add_thread(const Thread& thread, ThreadId id, bool is_visible) {
  if (target_.settings.track_memory == 0 || processes_.contains(thread.process)) return;
  const std::int64_t pid = is_visible ? thread.pid : 0;
  for (auto& [other_id, other] : processes_) {
    if (pid == 0 || other.pid != pid) continue;
    other.has_ended = other.was_replaced = true;
    resident_.forget(other_id);
  }
  Process& process = processes_[thread.process];
  process.pid = pid;
  process.thread = id;
  if (pid != 0) resident_.add(thread.process, static_cast<pid_t>(pid));
  next_look_ = {};
}

void MemoryLog::apply(Process& process, const MemoryNote& note) {
  if (const auto* context = std::get_if<wire::ContextChange>(&note)) process.opengl.apply(*context);
  if (const auto* object = std::get_if<wire::GlObject>(&note); object != nullptr && !process.opengl.apply(*object))
    target_.findings.add(diagnostics::unknown_texture_format, fmt::format("{:#06x}", object->format));
  if (const auto* object = std::get_if<wire::VulkanObject>(&note)) process.vulkan.apply(*object);
  if (const auto* figure = std::get_if<wire::DriverMemory>(&note)) process.vulkan.apply(*figure);
  if (const auto* device = std::get_if<wire::DeviceNote>(&note))
    process.vulkan.name_gpu(device->device, text_of(device->name));
  if (const auto* label = std::get_if<wire::ObjectLabel>(&note);
      label != nullptr && label->kind <= wire::ObjectKind::vulkan_buffer)
    label->kind < wire::ObjectKind::vulkan_memory ? process.opengl.apply(*label) : process.vulkan.apply(*label);
}

void MemoryLog::write_changes(Process& process, Nanoseconds time) {
  written_until_ = std::max(written_until_, time);
  for (const auto& [category, level] : process.ledger.take_changes()) {
    // Those before the window are kept, since they say what there is when it opens.
    if (written_until_ >= target_.window.end()) return;
    const auto [entry, is_new] = names_.try_emplace(category, no_name, level.source);
    auto& [name, source] = entry->second;
    const bool is_less_exact = source == memory_source::exact && level.source != source;
    if (is_less_exact) source = level.source;
    if (is_new || is_less_exact) {
      Name described{category, level.is_detail ? category::memory_detail : category::memory, {}, source};
      is_new ? void(name = target_.builder.define(described)) : target_.builder.redefine(name, described);
    }
    target_.builder.add(
        CounterSample{process.thread, name, written_until_, static_cast<double>(level.bytes), level.objects});
  }
}

/// What it held at its end has stood until now, so that the end of a run has its figures.
void MemoryLog::forget(ProcessId process) {
  resident_.forget(process);
  if (auto gone = processes_.extract(process)) empty(gone.mapped(), written_until_);
}

void MemoryLog::empty(Process& process, Nanoseconds time) {
  process.has_ended = process.was_emptied = true;
  process.ledger.empty_all();
  write_changes(process, time);
}

void MemoryLog::write_resident(const std::vector<ResidentWatch::Change>& changes, Nanoseconds time) {
  for (const auto& [id, bytes] : changes) {
    Process& process = processes_.at(id);
    if (process.was_emptied) continue;
    process.ledger.set(resident_memory, memory_source::sampled, bytes);
    write_changes(process, time);
  }
}

void MemoryLog::sample(Process& process, Nanoseconds time) {
  if (process.pid == 0 || process.has_ended) return;
  process.next_sample = time + sample_interval;
  process.has_ended = !resident_bytes(static_cast<pid_t>(process.pid));
  if (process.has_ended) return;
  static const bool has_drm = access("/dev/dri", F_OK) == 0;
  if (has_drm && has_graphics(process.ledger) && time >= process.next_driver_sample) {
    process.next_driver_sample = time + driver_sample_interval;
    if (const auto bytes = drm_bytes(fmt::format("/proc/{}", process.pid)))
      process.ledger.set(kernel_gpu_memory, memory_source::driver, *bytes);
  }
  write_changes(process, time);
}

/// For a process's first note. Otherwise the peak would add up programs that ran one after another.
void MemoryLog::drop_forerunners(std::span<const TimedNote> waiting) {
  for (auto& [id, process] : processes_) {
    if (!has_graphics(process.ledger) || std::ranges::count(waiting, id, &TimedNote::process) > 0) continue;
    sample(process, waiting.front().time);
    if (process.has_ended) empty(process, waiting.front().time);
  }
}

void MemoryLog::poll(Nanoseconds time) {
  std::ranges::stable_sort(notes_, {}, &TimedNote::time);
  auto note = notes_.begin();
  for (; note != notes_.end() && note->time < time; ++note) {
    const auto process = processes_.find(note->process);
    if (process == processes_.end() || process->second.was_emptied) continue;
    if (const auto* peak = std::get_if<wire::ResidentPeak>(&note->note)) {
      write_resident(resident_.add_peak(note->process, static_cast<std::int64_t>(peak->kilobytes % (1ULL << 40)) << 10),
                     note->time);
      continue;
    }
    if (!has_graphics(process->second.ledger)) drop_forerunners({note, notes_.end()});
    apply(process->second, note->note);
    write_changes(process->second, note->time);
  }
  notes_.erase(notes_.begin(), note);

  if (time < next_look_ || time == Nanoseconds::max()) return;
  next_look_ = time + 5ms;
  written_until_ = std::max(written_until_, time);
  for (auto& [id, process] : processes_) {
    if (std::exchange(process.was_replaced, false)) empty(process, time);
    if (time >= process.next_sample && has_graphics(process.ledger)) sample(process, time);
  }
  write_resident(resident_.read(time, false), time);
}

Ledger::Levels MemoryLog::current(std::int64_t pid) {
  write_resident(resident_.read(written_until_, true), written_until_);
  Ledger::Levels sums;
  for (auto& [id, process] : processes_) {
    sample(process, written_until_);
    if (process.has_ended) continue;
    if (process.pid == pid && has_graphics(process.ledger)) return process.ledger.levels();
    for (const auto& [category, level] : process.ledger.levels()) {
      const auto [sum, is_new] = sums.try_emplace(category, level);
      if (is_new) continue;
      sum->second.bytes += level.bytes;
      if (level.objects) sum->second.objects = sum->second.objects.value_or(0) + *level.objects;
      if (level.source != memory_source::exact) sum->second.source = level.source;
    }
  }
  return sums;
}

}  // namespace frametap::inline collect
