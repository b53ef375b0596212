// What the collector finds out that the user should know.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/capture.h"
#include "system/program.h"

namespace frametap::inline collect {

enum class Finding {
  static_program,
  program_32_bit,
  foreign_program,
  privileged_program,
  cleared_environment,
  other_frametap,
  out_of_reach,
  sandboxed,
  isolated_library,
  recorder_not_loaded,
  missing_function,
  unknown_function,
  out_of_stubs,
  failed_present,
  window_not_reached,
  frames_not_reached,
  unfinished_frame,
  frameless_end,
  stopped,
  collector_behind,
  clock_stepped,
  too_many_threads,
  no_address_space,
  memory_overwritten,
  write_failed,
  marker_not_seen,
  unmatched_pop,
  ranges_too_deep,
  too_many_ranges,
  annotations_too_deep,
  annotations_left_open,
  too_many_annotations,
  counter_not_finite,
  no_python,
  python_too_deep,
  second_python,
  capture_range_not_seen,
  other_nvtx_tool,
  unknown_format,
  no_gpu_timer,
  rough_gpu_clock,
  added_flush,
  gpu_disjoint,
  gpu_implausible,
  gpu_too_many,
  gpu_interrupted,
  gpu_context_lost,
  gpu_waited_for_flip,
  gpu_sampled,
  no_vulkan_driver,
  no_vulkan_instance,
  newer_vulkan_function,
  layer_above,
  untimed_queue,
  untimed_transfers,
  untimed_edges,
  out_of_queries,
  device_lost,
  costly_timestamps,
  display_unreachable,
  display_clock,
  no_scheduler_statistics,
  other_pid_namespace,
  switches_lost,
  unmarked_calls,
  output_not_seen,
  stop_text_not_seen,
  child_not_seen,
  tracy_not_listening,
  tracy_not_reached,
  tracy_version,
  tracy_cut,
  tracy_damaged,
  tracy_open_zones,
  tracy_clock,
  left_running,  ///< Last, since any other cause of an empty report is the likelier one.
};

class Findings {
 public:
  /// `subject` is the program, library, function or cause that the message names.
  void add(Finding finding, const std::string& subject = "", std::uint64_t count = 1);

  /// Adds why the recorder cannot be loaded into this program. Returns false if it can.
  bool add_obstacle(Linkage linkage, const std::string& program);

  [[nodiscard]] bool has(Finding finding) const { return entries_.contains(finding); }
  /// Whether a reason is known why part of the app was not recorded.
  [[nodiscard]] bool has_gap() const;

  [[nodiscard]] std::vector<Diagnostic> all() const;
  /// The diagnostics that have changed since the last call.
  std::vector<Diagnostic> take_changed();

 private:
  struct Entry {
    std::uint64_t count = 0;
    std::vector<std::string> subjects;
    bool has_more_subjects = false;
    bool changed = false;
  };

  static Diagnostic diagnostic_of(Finding finding, const Entry& entry);

  std::map<Finding, Entry> entries_;
};

}  // namespace frametap::inline collect
