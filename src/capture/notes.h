// Hands each of the recorders' notes to the part of the collector that it is for.
#pragma once

#include <cstring>
#include <optional>

#include "capture/annotation_names.h"
#include "capture/chunk_reader.h"
#include "capture/display_log.h"
#include "capture/gpu_log.h"
#include "capture/memory_log.h"
#include "capture/thread_states.h"
#include "capture/tracy_clients.h"

namespace frametap {

/// The structure in a note, if it is of this type and whole.
template <class Note>
std::optional<Note> note_in(const Event& event) {
  if (event.head.kind() != wire::Kind::note || wire::NoteType{event.head.name()} != Note::type ||
      event.head.value() != sizeof(Note)) {
    return std::nullopt;
  }
  Note note;
  std::memcpy(static_cast<void*>(&note), event.following.data(), sizeof note);
  return note;
}

struct Logs {
  GpuLog gpu;
  DisplayLog display;
  ThreadStates threads;
  AnnotationNames annotations;
  MemoryLog memory;
  TracyClients tracy;
};

/// For all notes but those that end frames. `time` is that in the note's head.
void apply_note(const Event& event, Nanoseconds time, CaptureBuilder::Track& track, ThreadStates::Key thread,
                Target& target, Logs& logs);

}  // namespace frametap
