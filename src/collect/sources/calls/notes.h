// Hands each of the recorders' notes to the part of the collector that it is for.
#pragma once

#include <cstring>
#include <optional>

#include "collect/sources/calls/annotation_names.h"
#include "collect/sources/display/display_log.h"
#include "collect/sources/gpu/gpu_log.h"
#include "collect/sources/memory/memory_log.h"
#include "collect/sources/scheduler/thread_states.h"
#include "collect/sources/tracy/clients.h"
#include "collect/transport/chunk_reader.h"

namespace frametap::inline collect {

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

}  // namespace frametap::inline collect
