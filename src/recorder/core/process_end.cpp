#include "recorder/core/process_end.h"

#include <sys/resource.h>

#include "recorder/core/frame_end.h"
#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"
#include "recorder/core/thread_stream.h"
#include "recorder/libraries/cupti.h"
#include "recorder/loader/modules.h"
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
  if (recording_is_on()) look_for_compute_libraries(UINT64_MAX / 2);
  note_process_end();
}

}  // namespace

void note_process_start() {
  if (!recording_is_on()) return;
  inherited_peak = peak_kilobytes();
  if (recording.settings.trace_system_calls == 0) return;
  const Module own = find_module([](const Module& module) { return module.is_recorder(); });
  store_note(now(), wire::RecorderCode{own.code_begin, own.code_end});
}

void note_process_end() {
  flush_cupti_records();
  // A child that has recorded nothing is not worth a track.
  if (!recording_is_on() || recording.settings.track_memory == 0 || *stream.current_chunk == nullptr) return;
  if (const long peak = peak_kilobytes(); peak > inherited_peak)
    store_note(now(), wire::ResidentPeak{static_cast<std::uint64_t>(peak)});
}

}  // namespace frametap::recorder
