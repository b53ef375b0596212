// How a run was made and how it ended. A text is empty where it is not known.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/apis.h"
#include "model/ids.h"

namespace frametap::inline model {

struct ExitStatus {
  enum class Kind { unknown, exited, signalled, window_ended, shutdown_timed_out, still_running };

  Kind kind = Kind::unknown;
  int number = 0;                     ///< The exit status, or the signal.
  bool is_after_measurement = false;  ///< A benchmark had printed its stop text, so its end is not measured.

  [[nodiscard]] bool is_success() const { return kind == Kind::exited && number == 0 && !is_after_measurement; }
  [[nodiscard]] bool is_failure() const {
    return !is_after_measurement && (kind == Kind::signalled || (kind == Kind::exited && number != 0));
  }
  /// Words that follow "ended", such as "by signal 11 (Segmentation fault)".
  [[nodiscard]] std::string describe() const;
};

/// The frame in which the app hung.
struct UnfinishedFrame {
  StreamId stream{};
  Nanoseconds time{};       ///< From the end of the last frame to the end of the recording.
  std::string cause;        ///< As for a slow frame.
  std::string whereabouts;  ///< A clause that says where the thread was.
};

/// A time in which a process was stopped.
struct Stop {
  std::int64_t pid = 0;
  Nanoseconds begin{};
  Nanoseconds end{};

  [[nodiscard]] Nanoseconds length() const { return end - begin; }
  [[nodiscard]] Nanoseconds between(Nanoseconds from, Nanoseconds to) const {
    return std::max(Nanoseconds{}, std::min(end, to) - std::max(begin, from));
  }
};

struct BenchPhase {
  std::string name;  ///< It can stand in a file's name, and no two phases of a run have the same.
  Nanoseconds begin{};
  Nanoseconds end = Nanoseconds::max();
};

/// The frames of one stream since the app began, of which a flight recording keeps only the last.
struct WholeRun {
  std::int64_t frames = 0;
  std::int64_t slow_frames = 0;
  Nanoseconds mean{}, median{}, p99{}, longest{};
};

/// Why a flight recording wrote a file.
struct FlightSave {
  /// collect/flight/badness.h ranks these, for when a file has to be removed.
  enum class Reason { slow, hang, request, exit, crash };
  static constexpr const char* reason_names[] = {"slow", "hang", "request", "exit", "crash"};

  Reason reason = Reason::slow;
  Nanoseconds length{};  ///< Of the slow frame.
  std::string event;     ///< Such as "frame 412 took 85.1 ms".
  WholeRun whole_run;
};

/// How the GPU work of one API was timed.
struct GpuTiming {
  enum class Level { unknown, none, frame, ranges, calls, shaders };
  static constexpr const char* level_names[] = {"", "none", "frame", "ranges", "calls", "shaders"};

  Level level = Level::unknown;
  std::string caveat;    ///< Why this device's times are rough.
  std::string obstacle;  ///< Why some context or queue was not timed.
};

/// What an importer states about its file, so that no other code has to ask which tool wrote it.
struct Provenance {
  std::string tool;  ///< For printing. It is empty if frametap measured the run.
  bool has_threads = true;
  bool has_runnable = true;        ///< If not, waits for a CPU count as blocked.
  bool records_calls = false;      ///< The tool records API calls, rather than the app's zones.
  bool is_zone_table = false;      ///< It has only the zones that someone exported, and never frames.
  bool is_printed_by_app = false;  ///< It is the app's own report, and may be part of the app's log.
  std::string state_caveat;
  /// Why the file has none of something, and how to get it. The key is a category's name or one of `topic`.
  std::map<std::string, std::string, std::less<>> why_missing;
};

namespace topic {
inline constexpr char anything[] = "anything", frames[] = "frames", gpu_work[] = "gpu_work",
                      thread_states[] = "thread_states", migrations[] = "migrations", page_faults[] = "page_faults",
                      queued_packets[] = "queued_packets", samples[] = "samples";
}

/// The furthest that any process got.
enum class VulkanUse { none, loader, driver, under_opengl, by_app };
enum class PythonProfiling { off, asked, on };

/// Where the samples of running threads came from. Slow calls have their stacks unless it is `off`.
enum class Sampler { off, none, perf, perf_without_kernel, timers };

struct RunInfo {
  std::vector<std::string> command;
  std::vector<std::string> traced;  ///< The values of --trace that were in force.
  std::map<std::string, std::string> environment;
  std::map<std::string, std::string> tags;  ///< The user's own, to group a fleet by.
  Nanoseconds os_threshold{};
  Provenance provenance;

  std::string version, started, system, cpu_governor, clock, display, device, driver;
  std::string power_mode;    ///< A Jetson's, or a laptop's platform profile.
  std::string state_source;  ///< Where the thread states came from.
  std::string frame_marker, start_on_output, stop_on_output, child_args;
  std::int64_t frame_marker_every = 1;
  Nanoseconds delay{};
  bool follows_memory = false;
  bool counts_uploads = false;
  bool samples_sensors = false;
  bool has_tracy_client = false;
  Sampler sampler = Sampler::off;
  Nanoseconds sample_period{};  ///< As it was asked for.
  std::map<Api, GpuTiming> gpu_timing;

  VulkanUse vulkan = VulkanUse::none;
  PythonProfiling python = PythonProfiling::off;
  std::vector<std::string> compute_libraries;  ///< Of CUDA and OpenCL, those that the app loaded.
  std::vector<Stop> stops;
  /// When a benchmark's app began each of its first slices. The capture's clock stood still between them.
  std::vector<Nanoseconds> slices;
  std::optional<UnfinishedFrame> unfinished_frame;
  Nanoseconds frameless_end{};  ///< How long the app went on after its last frame, if that was long and no hang.
  ExitStatus exit;
  std::optional<FlightSave> flight;

  std::vector<BenchPhase> phases;  ///< Those of a benchmark's recording, until it is cut.
  std::string phase;               ///< The one that this capture was cut to.
  std::string benchmark;           ///< The name that another tool gave it.
  std::string parameters;          ///< Those of that benchmark, in place of a command.
  Nanoseconds origin{};            ///< Added to a time where it is shown, so that it is as another tool's file has it.

  [[nodiscard]] GpuTiming timing_of(Api api) const {
    const auto found = gpu_timing.find(api);
    return found != gpu_timing.end() ? found->second : GpuTiming{};
  }
};

/// Takes passwords and the like out of it, and the user's and the host's names that Tracy records.
void hide_secrets(RunInfo& run);

}  // namespace frametap::inline model
