// Turns the records in the shared memory into a capture.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "capture/capture_builder.h"
#include "capture/chunk_reader.h"
#include "capture/findings.h"
#include "capture/tick_scale.h"
#include "capture/window.h"

namespace frametap {

class Collector {
 public:
  struct Setup {
    RunInfo run;
    wire::Settings settings;
    WindowOptions window;
    TickScale scale;
    double call_cost_ns;
  };

  Collector(wire::Header& header, Descriptor file, Setup setup);

  /// Takes in all that has been published, and returns the number of records.
  std::size_t drain();

  /// Takes in the rest, tells the recorders to stop and completes the file. `ending` says how the run ended.
  void finish(const std::string& ending);

  [[nodiscard]] Nanoseconds now() const;
  [[nodiscard]] const Window& window() const { return window_; }
  [[nodiscard]] const CaptureBuilder& builder() const { return builder_; }
  [[nodiscard]] int write_error() { return builder_.writer().error(); }
  Findings& findings() { return findings_; }

 private:
  struct LiveThread {
    CaptureBuilder::Track track;
    std::uint64_t timed_calls = 0;  ///< In the window, stored or not.
    std::uint64_t short_calls_seen = 0;
    Nanoseconds stalled{};
  };
  struct Interval {
    Nanoseconds start;
    Nanoseconds end;
  };

  void show_presents_to_window(const std::vector<RecordRun>& runs);
  bool take(const RecordRun& run);
  void take_any(const Event& event, LiveThread& thread);
  std::size_t take_plain_calls(std::span<const wire::Record> records, LiveThread& thread);
  Interval interval_of(wire::Ticks start, wire::Ticks duration);
  void settle(std::uint32_t slot, LiveThread& thread);
  void flush();

  wire::Header& header_;
  Setup setup_;
  ChunkReader chunks_;
  CaptureBuilder builder_;
  Window window_;
  Findings findings_;
  std::map<std::uint32_t, LiveThread> threads_;  ///< By slot.
  wire::Ticks horizon_ = 0;                      ///< No call in the snapshot can have ended later.
  Nanoseconds last_flush_{};
  Nanoseconds overhead_{};
  std::uint64_t lost_by_recorders_ = 0;
  bool is_damaged_ = false;
  bool has_told_of_write_error_ = false;
};

}  // namespace frametap
