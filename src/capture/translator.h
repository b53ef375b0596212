// Turns a thread's records into spans, presents, facts and findings, and leaves out what is outside the window.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "capture/capture_builder.h"
#include "capture/chunk_reader.h"
#include "capture/findings.h"
#include "capture/nesting.h"
#include "capture/tick_scale.h"
#include "capture/window.h"

namespace frametap {

struct RecordedThread {
  CaptureBuilder::Track track;
  Nesting nesting;
  std::uint64_t timed_calls = 0;  ///< In the window, stored or not.
  std::uint64_t short_calls_seen = 0;
  Nanoseconds stalled{};
};

class Translator {
 public:
  /// The capture that is being made, and the scale that its times are on.
  struct Target {
    RunInfo run;
    TickScale scale;
    Window window;
    CaptureBuilder builder;
    Findings findings;
  };

  /// No call in the records can have ended later than `horizon`.
  Translator(Target& target, bool keeps_graphics_calls, wire::Ticks horizon)
      : target_(target), keeps_graphics_calls_(keeps_graphics_calls), horizon_(horizon) {}

  /// Collects the presents among `records`, for show_presents_to_window().
  void look_for_presents(std::span<const wire::Record> records, const RecordedThread& thread);
  void show_presents_to_window();

  /// Returns false if the records are damaged.
  bool take(std::span<const wire::Record> records, RecordedThread& thread);

 private:
  struct Interval {
    Nanoseconds start;
    Nanoseconds end;

    [[nodiscard]] Nanoseconds length() const { return end - start; }
  };

  Interval interval_of(const Event& event);
  void take_any(const Event& event, RecordedThread& thread);
  void take_os_call(const Event& event, Interval time, RecordedThread& thread);
  void take_graphics_call(const Event& event, Interval time, RecordedThread& thread);
  std::size_t take_plain_calls(std::span<const wire::Record> records, RecordedThread& thread);

  Target& target_;
  bool keeps_graphics_calls_;
  wire::Ticks horizon_;
  std::vector<std::pair<Surface, Interval>> presents_;
};

}  // namespace frametap
