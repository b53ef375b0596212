#include "collect/sources/count_log.h"

#include "memory/gl_formats.h"
#include "wire/object_notes.h"

namespace frametap::inline collect {

void CountLog::take(const Note& note) {
  const auto upload = note.as<wire::Upload>();
  // The driver refuses a size that is negative or absurd.
  if (!upload || upload->amount >> 40 != 0 || !target_.window.contains(note.time)) return;
  const std::int64_t each = upload->format != 0 ? bytes_of_pixel(upload->format, upload->pixel_type).value_or(0) : 1;
  target_.builder.add(Upload{note.track.pending.thread, note.time, upload->amount * each});
}

void CountLog::poll(Nanoseconds now) {
  // Each reading interrupts the threads that are running.
  constexpr std::chrono::milliseconds between_readings(10);
  if (now < next_reading_ && target_.window.contains(now) && !target_.is_finishing) return;
  next_reading_ = now + between_readings;
  if (const std::optional<std::int64_t> total = instructions_.read())
    target_.builder.add(InstructionCount{target_.now(), *total});
}

}  // namespace frametap::inline collect
