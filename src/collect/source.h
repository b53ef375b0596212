// Something that the collector records: the app's calls, the GPU, the display, the scheduler, Tracy and so on. A source
// starts when it is constructed, and writes to the capture through its Target.
#pragma once

#include <poll.h>

#include <cstring>
#include <vector>

#include "collect/target.h"
#include "collect/transport/chunk_reader.h"

namespace frametap::inline collect {

/// The structure in a note, if it is of this type and whole.
template <class T>
std::optional<T> note_in(const Event& event) {
  if (event.head.kind() != wire::Kind::note || wire::NoteType{event.head.name()} != T::type ||
      event.head.value() != sizeof(T))
    return std::nullopt;
  T note;
  std::memcpy(static_cast<void*>(&note), event.following.data(), sizeof note);
  return note;
}

/// What the recorder in the app has to tell besides calls. wire/notes.h has the types.
struct Note {
  const Event& event;
  wire::Ticks ticks;  ///< This and `time` are those in its head.
  Nanoseconds time;
  CaptureBuilder::Track& track;
  std::int64_t thread_key;  ///< See ThreadStates::Key.

  [[nodiscard]] ProcessId process() const { return track.thread.process; }
  template <class T>
  [[nodiscard]] std::optional<T> as() const {
    return note_in<T>(event);
  }
};

/// The collector calls each function for all sources, in the order in which they were added.
class Source {
 public:
  virtual ~Source() = default;

  /// Adds the descriptors that should wake the collector early.
  virtual void watch(std::vector<pollfd>& /*descriptors*/) const {}
  /// Starts a round, before its time is taken.
  virtual void wake() {}
  /// What may open or close the window is looked at here, before any source judges events by it.
  virtual void look_ahead(Nanoseconds /*now*/) {}
  /// Takes in all that happened before `now`.
  virtual void poll(Nanoseconds /*now*/) {}
  /// Hands on what it holds, since the file is about to be brought up to date.
  virtual void flush() {}
  virtual void finish() {}
  /// All that the sources have handed on is written. `is_last` once they have finished.
  virtual void see_written(bool /*is_last*/) {}

  /// The recorder's news, which comes while the source of calls is polled. `is_visible` if the pid is of this
  /// namespace.
  virtual void add_thread(const Thread& /*thread*/, ThreadId /*id*/, bool /*is_visible*/) {}
  virtual void add_present(Surface /*surface*/, Nanoseconds /*start*/) {}
  virtual void take(const Note& /*note*/) {}

  /// A process that has gone is forgotten once no source is still reading it.
  [[nodiscard]] virtual bool is_reading(ProcessId /*process*/) const { return false; }
  virtual void forget(ProcessId /*process*/) {}
  /// Adds the names that could have ended frames, to suggest one.
  virtual void list_markers(std::vector<std::string>& /*names*/) const {}
};

using Sources = std::vector<std::unique_ptr<Source>>;

}  // namespace frametap::inline collect
