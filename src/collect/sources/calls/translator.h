// Turns a thread's records into spans, presents, facts and findings, and leaves out what is outside the window.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "collect/source.h"
#include "collect/sources/calls/annotation_names.h"
#include "collect/sources/calls/nesting.h"

namespace frametap::inline collect {

struct RecordedThread {
  CaptureBuilder::Track track;
  std::int64_t state_key;  ///< See ThreadStates::Key.
  Nesting nesting;
  std::uint64_t timed_calls = 0;  ///< In the window, stored or not.
  ThreadTally tally_seen;
  bool has_zones = false;
  Nanoseconds held_up{};  ///< In the window, by the recorder's own work and by waits for the collector.
};

class Translator {
 public:
  /// No call in the records can have ended later than `horizon`.
  Translator(Target& target, const Sources& sources, AnnotationNames& annotations, wire::Ticks horizon)
      : target_(target), sources_(sources), annotations_(annotations), horizon_(horizon) {}

  /// Collects the ends of frames and the edges of the capture range among `records`, for show_edges_to_window().
  void look_for_edges(std::span<const wire::Record> records, const RecordedThread& thread);
  void show_edges_to_window();

  /// Returns false if the records are damaged.
  bool take(std::span<const wire::Record> records, RecordedThread& thread);

 private:
  struct Interval {
    Nanoseconds start;
    Nanoseconds end;

    [[nodiscard]] Nanoseconds length() const { return end - start; }
  };

  Interval interval_of(const Event& event);
  Interval interval_until(const Event& event, wire::Ticks end);
  Interval interval_of(wire::Ticks start, wire::Ticks duration);
  void take_frame_end(Surface surface, Interval time, const RecordedThread& thread);
  void take_present(Surface surface, Interval time, const RecordedThread& thread);
  void take_any(const Event& event, RecordedThread& thread);
  void take_os_call(const Event& event, Interval time, RecordedThread& thread);
  void take_graphics_call(const Event& event, Interval time, RecordedThread& thread);
  void take_library_call(const Event& event, Interval time, RecordedThread& thread);
  void take_range(const Event& event, RecordedThread& thread);
  std::size_t take_plain_ranges(std::span<const wire::Record> records, RecordedThread& thread);
  std::size_t take_plain(std::span<const wire::Record> records, std::uint64_t first_tag,
                         std::span<const NameId> plain_names, SpanBatch& batch);

  Target& target_;
  const Sources& sources_;
  AnnotationNames& annotations_;
  wire::Ticks horizon_;
  struct Edge {
    Interval time;
    std::variant<Surface, wire::CaptureEdge> of;
  };
  std::vector<Edge> edges_;
};

}  // namespace frametap::inline collect
