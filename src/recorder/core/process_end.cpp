#include "recorder/core/process_end.h"

#include <sys/resource.h>

#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "wire/memory_notes.h"

namespace frametap::recorder {
namespace {

long peak_kilobytes() {
  rusage usage{};
  system_call(SYS_getrusage, RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/// The kernel's peak includes that of the program that this process ran before.
constinit long inherited_peak = 0;

[[gnu::destructor]] void at_exit() {
  if (recording_is_on() && whereabouts.depth > 0) store_text(wire::Topic::annotations_left_open, {});
  note_process_end();
}

}  // namespace

void note_process_start() {
  if (recording_is_on()) inherited_peak = peak_kilobytes();
}

void note_process_end() {
  // A child that has recorded nothing is not worth a track.
  if (!recording_is_on() || recording.settings.track_memory == 0 || *stream.current_chunk == nullptr) return;
  if (const long peak = peak_kilobytes(); peak > inherited_peak)
    store_note(now(), wire::ResidentPeak{static_cast<std::uint64_t>(peak)});
}

}  // namespace frametap::recorder
