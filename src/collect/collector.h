// Drains the shared memory into a capture, and keeps the file up to date.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "collect/sources/calls/lifetimes.h"
#include "collect/sources/calls/translator.h"
#include "collect/sources/hang_watch.h"
#include "collect/sources/phase_log.h"
#include "collect/transport/chunk_reader.h"

namespace frametap::inline collect {

class Collector {
 public:
  struct Setup {
    RunInfo run;
    wire::Settings settings;
    WindowOptions window;
    TickScale scale;
    double call_cost_ns;
    std::string frame_marker;
    wire::StateSource state_source;
    std::optional<ContextSwitches> switches;
    std::vector<std::string> child_names;  ///< Of the rules of --child-args, in order.
  };

  Collector(wire::Header& header, ChunkReader::ChunkAt chunk_at, Descriptor file, Setup setup);

  /// Takes in all that has been published, and returns the number of records.
  std::size_t drain();

  /// Takes in the rest, tells the recorders to stop and completes the file. `ending` says how the run ended.
  void finish(const std::string& ending);

  /// For a client of the live socket.
  std::string answer(std::string_view request, pid_t sender);

  [[nodiscard]] Nanoseconds now() const { return target_.now(); }
  [[nodiscard]] const Window& window() const { return target_.window; }
  [[nodiscard]] const CaptureBuilder& builder() const { return target_.builder; }
  [[nodiscard]] int write_error() { return target_.builder.writer().error(); }
  Findings& findings() { return target_.findings; }
  Stops& stops() { return target_.stops; }
  TracyClients& tracy() { return logs_.tracy; }
  /// The app has been told to end.
  void see_interrupt() { hangs_.see_interrupt(now()); }
  /// The app printed a cue at this time of CLOCK_MONOTONIC.
  void see_cue(Cue cue, std::string_view name, Nanoseconds printed);
  /// Whether a process that had frames or zones has ended.
  [[nodiscard]] bool has_outlived_measured_process() const {
    return has_lost_process_with_zones_ || target_.builder.has_forgotten_measured_process();
  }
  [[nodiscard]] bool has_process_with_frames() const { return target_.builder.has_living_surface(); }

 private:
  void settle(std::uint32_t slot, RecordedThread& thread);
  void flush();
  void forget(ProcessId process);
  void look_for_hang(Nanoseconds time);
  void write_stops(bool is_last);
  void check_frame_marker();
  void check_vulkan();

  wire::Header& header_;
  double call_cost_ns_;
  std::string capture_range_;
  std::vector<std::string> child_names_;
  ChunkReader chunks_;
  Target target_;
  Logs logs_;
  HangWatch hangs_{target_, logs_.annotations};
  Lifetimes lifetimes_;
  PhaseLog phases_;
  std::set<ProcessId> with_zones_;
  bool has_lost_process_with_zones_ = false;
  std::vector<ProcessId> gone_;                      ///< Each is forgotten once its Tracy data is in.
  std::map<std::uint32_t, RecordedThread> threads_;  ///< By slot.
  Nanoseconds last_flush_{};
  Nanoseconds overhead_{};
  std::uint64_t lost_by_recorders_ = 0;
  bool has_lacked_address_space_ = false;
  bool is_damaged_ = false;
};

}  // namespace frametap::inline collect
