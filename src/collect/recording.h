// Runs an app under the recorder, from its launch to the finished capture.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collect/flight/options.h"
#include "collect/turns.h"
#include "collect/window.h"
#include "launch/child_args.h"
#include "model/capture.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {

/// The values of --gpu, in the order of wire::GpuTiming.
inline constexpr const char* gpu_timing_names[] = {"none", "frame", "ranges", "calls", "shaders", "ranges"};

struct RecordingOptions {
  std::vector<std::string> command;
  std::vector<ChildRule> child_rules;
  std::vector<std::pair<std::string, std::string>> variables;
  std::map<std::string, std::string> tags;
  bool inherit_environment = true;
  std::string output = "report%n";
  bool overwrite = false;
  std::vector<std::string> exported_extensions;  ///< Of the files that will go beside it.
  bool trace_opengl = true;
  bool trace_vulkan = true;
  bool trace_os = true;
  bool trace_nvtx = true;
  bool trace_tracy = true;
  bool trace_system_calls = false;
  wire::Libraries libraries = wire::Libraries().add(wire::Library::opencl).add(wire::Library::v4l2);
  wire::Libraries named_libraries;  ///< The user asked for these, so they get exports that the app could notice.
  bool profile_python = false;
  bool track_memory = true;
  bool samples_sensors = true;
  bool takes_stacks = true;
  std::int64_t sampling_frequency = 1000;
  std::vector<std::string> symbol_folders;
  Nanoseconds os_threshold{1000};
  wire::GpuTiming opengl_timing = wire::GpuTiming::automatic;
  wire::GpuTiming vulkan_timing = wire::GpuTiming::automatic;
  bool time_display = true;
  std::string frame_marker;  ///< Empty for none.
  std::int64_t frame_marker_every = 1;
  WindowOptions window;
  std::optional<int> kill_signal = SIGTERM;  ///< For the end of the window.
  bool range_ends_app = true;                ///< If not, the app goes on when the capture range closes the window.
  bool wait_for_all = true;
  /// With this, processes that outlive the app are waited for only if they may be what is to be measured.
  bool leaves_daemons = false;
  /// With this, the app has so long after its stop text to end by itself.
  std::optional<Nanoseconds> shutdown_timeout;
  bool counts_instructions = false;
  std::optional<TurnOptions> turns;
  FlightOptions flight;
};

struct RecordingResult {
  int exit_status = 0;
  bool ended_by_ctrl_c = false;
  std::string path;  ///< Empty if no file was asked for.
  std::uint64_t calls = 0;
  std::uint64_t frames = 0;
  int write_error = 0;
  std::vector<Diagnostic> diagnostics;
  std::optional<FlightResult> flight;
};

/// Throws LaunchError if the app cannot be run, and Error for any other failure before it starts.
RecordingResult record(const RecordingOptions& options);

}  // namespace frametap::inline collect
