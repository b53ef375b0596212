#include "collect/sources/libraries/camera_log.h"

#include <fmt/format.h>

#include "base/text.h"
#include "wire/library_notes.h"

namespace frametap::inline collect {

void CameraLog::count(const Note& note, const std::string& counter, double value) {
  const auto [entry, is_new] = counters_.try_emplace(counter);
  if (is_new) entry->second = target_.builder.define({counter, category::counter});
  target_.builder.add(CounterSample{note.track.pending.thread, entry->second, note.time, value});
}

void CameraLog::take(const Note& note) {
  const auto frame = note.as<wire::CameraFrame>();
  if (!frame) return;
  const std::string device = text_of(frame->device);
  Camera& camera = cameras_.try_emplace({note.process(), device}, Camera{frame->sequence}).first->second;
  // The numbers start again with each stream, and some drivers leave them at 0.
  const std::uint64_t missed = frame->sequence - std::min(frame->sequence, camera.sequence + 1);
  camera.sequence = frame->sequence;
  if (!target_.window.contains(note.time)) return;
  if (missed > 0) target_.findings.add(diagnostics::camera_frames_dropped, device, missed % (1UL << 32));
  if (frame->sequence > 0) count(note, "Dropped frames of " + device, camera.dropped += static_cast<double>(missed));
  if (frame->age >= 0)
    count(note, fmt::format("Latency of {} (ms)", device), 1000 * to_seconds(Nanoseconds(frame->age)));
}

void CameraLog::forget(ProcessId process) {
  std::erase_if(cameras_, [process](const auto& entry) { return entry.first.first == process; });
}

}  // namespace frametap::inline collect
