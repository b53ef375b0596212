// Why threads waited, and what slow calls worked on.
#pragma once

#include "model/columns.h"

namespace frametap::inline model {

/// An OS call in which a thread waited, with a link to the thread that ended the wait.
struct Wait {
  static constexpr TableInfo table{
      22, "waits",
      "name, start_ns, duration_ns, ended_by, object, waker, waker_tid, woken_ns, inside, frame, pid, tid, thread"};
  enum class End : std::uint8_t {
    unknown,
    timer,    ///< Its time was up.
    outside,  ///< A device, or a process that is not recorded, made a descriptor ready.
    signal,   ///< The waker had something for it.
    unlock,   ///< The waker let go of a lock.
    start,    ///< This is no wait: the waker created the thread.
  };

  Span span;
  End end = End::unknown;
  NameId object = no_name;  ///< The lock or the descriptor.
  ThreadId waker{};
  Nanoseconds woken{};      ///< When the waker acted. The thread then still needed a CPU.
  NameId inside = no_name;  ///< The graphics call that made this call.
  /// The waker had also signalled since this thread's last wait, so the thread does not need each of its signals.
  bool has_missed_signals = false;

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("ended_by", row.end), column("object", row.object);
    column("waker", row.waker, {.is_known = row.has_waker()});
    column("woken_ns", row.woken, {.is_timestamp = true, .base = row.span.end().count(), .is_known = row.has_waker()});
    column("inside", row.inside), column("", row.has_missed_signals);
  }
  [[nodiscard]] Span anchor() const { return span; }
  [[nodiscard]] bool is_sound() const {
    return span.name != no_name && end <= End::start && woken >= span.start && woken <= span.end();
  }
  [[nodiscard]] bool has_waker() const { return end >= End::signal; }
};

constexpr std::string_view name_of(Wait::End end) {
  constexpr std::string_view names[] = {"unknown", "timer", "outside", "signal", "unlock", "start"};
  return names[static_cast<std::size_t>(end)];
}

/// What a slow call worked on. Quick calls that follow each other on one file share a row, which starts with the first
/// and has the sum of their durations.
struct CallObject {
  static constexpr TableInfo table{23, "call_objects"};
  enum class Kind : std::uint8_t { file, shader, texture, buffer };

  Span span;
  Kind kind = Kind::file;
  NameId object = no_name;  ///< A path, or a label or description.
  std::optional<std::int64_t> bytes;

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("kind", row.kind), column("object", row.object), column("bytes", row.bytes);
  }
  [[nodiscard]] Span anchor() const { return span; }
  [[nodiscard]] bool is_sound() const {
    return span.name != no_name && object != no_name && kind <= Kind::buffer && bytes.value_or(0) >> 48 == 0;
  }
};

constexpr std::string_view name_of(CallObject::Kind kind) {
  constexpr std::string_view names[] = {"file", "shader", "texture", "buffer"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace frametap::inline model
