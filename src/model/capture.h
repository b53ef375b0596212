// All that a capture holds except its spans. Times count from the moment the app was started.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/reported.h"

namespace frametap::inline model {

/// A `wake_up` span covers an OS call of the same name that another thread or a timer's descriptor ended.
enum class Category {
  opengl,
  opengl_range,
  opengl_gpu,
  opengl_gpu_range,
  vulkan,
  vulkan_range,
  vulkan_gpu,
  vulkan_gpu_range,
  os,
  wake_up,
  zone,
  zone_gpu,
  nvtx_push_pop,
  nvtx_start_end,
  nvtx_mark,
  counter,
  memory,
  memory_detail,
  profiler,
  // These come only from other tools' files.
  cuda,
  cuda_kernel,
  cuda_memory,
  syscall,
  mpi,
  openmp,
  openacc,
  nvvideo,
  dx11_range,
  dx12_range,
  dx12_gpu_range,
  other
};

/// As files and exports spell it. A name that a later version adds is `other`.
std::string_view name_of(Category category);
Category category_named(std::string_view name);

// What analyses go by, so that they know no API.
constexpr bool is_graphics_call(Category category) {
  return category == Category::opengl || category == Category::vulkan;
}
/// Whether it is a call into a GPU's driver, which may wait for the GPU.
constexpr bool is_driver_call(Category category) { return is_graphics_call(category) || category == Category::cuda; }
constexpr bool is_call(Category category) {
  return is_driver_call(category) || category == Category::os || category == Category::profiler;
}
constexpr bool is_gpu_call(Category category) {
  return category == Category::opengl_gpu || category == Category::vulkan_gpu || category == Category::cuda_kernel ||
         category == Category::cuda_memory;
}
constexpr bool is_nvtx(Category category) {
  return category >= Category::nvtx_push_pop && category <= Category::nvtx_mark;
}
constexpr bool is_cpu_range(Category category) {
  return category == Category::opengl_range || category == Category::vulkan_range || category == Category::zone ||
         is_nvtx(category) || category == Category::dx11_range || category == Category::dx12_range;
}
constexpr bool is_gpu_range(Category category) {
  return category == Category::opengl_gpu_range || category == Category::vulkan_gpu_range ||
         category == Category::zone_gpu || category == Category::dx12_gpu_range;
}
constexpr bool is_on_gpu(Category category) { return is_gpu_call(category) || is_gpu_range(category); }
/// Whether its spans are something that the app did, and not frametap's remarks on that.
constexpr bool is_named_span(Category category) {
  return category != Category::wake_up && category != Category::profiler;
}

/// What a function does, in terms that hold for any graphics API.
struct Traits {
  bool present = false;
  bool draw = false;
  bool gpu_work = false;
  bool flush_point = false;
  bool blocking = false;
  bool display_wait = false;  ///< Though it is no present, a display may hold the app back in it.
};

struct Name {
  std::string text;
  Category category = Category::other;
  Traits traits;
  /// A zone's file and line, an NVTX range's domain, or where a figure of memory comes from.
  std::string source;
};

/// An NVTX range has its domain and a colon before it, even if the domain is the default one, which has no name.
inline std::string printed_name(const Name& name) {
  return is_nvtx(name.category) ? name.source + ':' + name.text : name.text;
}

inline const char* style_of(const Name& nvtx_range) {
  return nvtx_range.category == Category::nvtx_push_pop ? "PushPop" : "StartEnd";
}

/// A zone's file and line. The line is 0 if there is none.
std::pair<std::string, std::uint32_t> file_and_line(const Name& name);

struct Thread {
  ProcessId process{};
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::string name;
  std::string program;
  bool is_silent = false;  ///< It made no recorded call, and only its states are known.
};

struct Device {
  std::string name;
};

/// The call that ends a frame.
struct Present {
  ThreadId thread{};
  Nanoseconds start{};
  Nanoseconds end{};
};

/// Where a stream's frames go.
struct Display {
  enum class Kind { unknown, window, offscreen };

  Kind kind = Kind::unknown;
  std::string source;                  ///< Of the display times. Empty if there are none.
  std::optional<Nanoseconds> refresh;  ///< The time between refreshes, as the display gives it.
  bool has_no_refresh = false;         ///< The display says that it has none, as a virtual one does.

  bool operator==(const Display&) const = default;
};

/// The markers of frametap_frame_mark, and of Tracy's unnamed set of frames.
inline constexpr char own_frame_mark[] = "frametap_frame_mark";
inline constexpr char tracy_frame_mark[] = "FrameMark";
/// The zone that ends a frame in Omniverse's Kit.
inline constexpr char kit_frame_zone[] = "App Update";

/// The frames of one window or surface, or of a process's frame marker.
struct FrameStream {
  struct SwapInterval {
    static constexpr std::int64_t longest = 1000;
    std::int64_t from_frame;
    std::int64_t interval;
  };

  static constexpr Nanoseconds discarded{-1};
  static constexpr Nanoseconds not_known{-2};

  std::string name;
  std::int64_t first_frame = 1;  ///< The number of the frame that presents[0] ends.
  std::string marker;            ///< The call or range that ends its frames, if no present does.
  bool has_gaps = false;         ///< Each frame is then all of its Present, and does not begin where the last ended.
  Display display;
  std::vector<Present> presents;  ///< In order of their end.
  /// By index in `presents`, when the frame reached the display, or one of the two values above. It may be empty.
  std::vector<Nanoseconds> shown;
  std::vector<SwapInterval> swap_intervals;  ///< In order. Before the first, the interval is 1.
  LoggedFrames logged;

  [[nodiscard]] bool is_marked() const { return !marker.empty(); }
  [[nodiscard]] std::int64_t frame_at(std::size_t index) const {
    return first_frame + static_cast<std::int64_t>(index);
  }
};

struct Diagnostic {
  enum class Kind {
    note,  ///< Worth knowing.
    gap,   ///< Part of the app could not be recorded, which may be why a report is empty.
    loss,  ///< Recorded events are missing or inexact.
  };

  std::string name;
  Kind kind = Kind::note;
  std::uint64_t count = 0;
  std::string message;  ///< What happened, and what to do.
};

/// The names of diagnostics that a report may quote.
inline constexpr char untimed_labels[] = "Labels not timed";
inline constexpr char gpu_waited_for_display[] = "GPU waited for the display";
inline constexpr char several_programs[] = "Several programs";
inline constexpr char file_cut_short[] = "File cut short";
inline constexpr char too_few_frames[] = "Fewer frames than asked";
inline constexpr char unseen_marker[] = "Frame marker not seen";
inline constexpr char unseen_stop_text[] = "Stop text not seen";

/// How fact::ending starts if a benchmark had printed its stop text, so that its end is no part of the measurement.
inline constexpr char after_measurement[] = "after the measurement, ";

/// Of fact::ending.
inline bool is_failure(std::string_view ending) {
  return ending.starts_with("by signal") || (ending.starts_with("with exit status") && ending != "with exit status 0");
}

/// How the run was made.
struct RunInfo {
  std::vector<std::string> command;
  std::vector<std::string> traced;           ///< The values of --trace that were in force.
  std::map<std::string, std::string> facts;  ///< By the names in `fact` and Api, and any that a later version adds.
  std::map<std::string, std::string> environment;
  Nanoseconds os_threshold{};
};

/// Takes passwords and the like out of it, and the user's and the host's names that Tracy records.
void hide_secrets(RunInfo& run);

namespace fact {
inline constexpr char version[] = "version";
inline constexpr char started[] = "started";
inline constexpr char system[] = "system";
inline constexpr char cpu_governor[] = "cpu_governor";
inline constexpr char clock[] = "clock";
inline constexpr char display[] = "display";
inline constexpr char device[] = "device";
inline constexpr char driver[] = "driver";
inline constexpr char ending[] = "ending";
inline constexpr char compute[] = "compute";                    ///< The compute APIs that the app loaded.
inline constexpr char unfinished_frame[] = "unfinished_frame";  ///< See UnfinishedFrame.
inline constexpr char frameless_end[] = "frameless_end";        ///< In nanoseconds, if it was long and no hang.
inline constexpr char stops[] = "stops";                        ///< See Stop.
inline constexpr char thread_states[] = "thread_states";        ///< Where they came from.
inline constexpr char delay[] = "delay";                        ///< In nanoseconds, if there was one.
inline constexpr char frame_marker[] = "frame_marker";
inline constexpr char start_on_output[] = "start_on_output";
inline constexpr char stop_on_output[] = "stop_on_output";
inline constexpr char phases[] = "phases";  ///< Those of a benchmark's recording, until it is cut.
inline constexpr char phase[] = "phase";    ///< The one that this capture was cut to.
inline constexpr char child_args[] = "child_args";
inline constexpr char benchmark[] = "benchmark";      ///< The name that another tool gave it.
inline constexpr char parameters[] = "parameters";    ///< Those of that benchmark, in place of a command.
inline constexpr char unthreaded[] = "unthreaded";    ///< There if the file does not say on which thread a zone ran.
inline constexpr char imported[] = "imported";        ///< The tool that measured all of it, if that is not frametap.
inline constexpr char memory[] = "memory";            ///< There if it was followed.
inline constexpr char python[] = "python";            ///< "asked" or "profiled", with --enable-python-profiling.
inline constexpr char vulkan[] = "vulkan";            ///< The last of vulkan_use that any process got to.
inline constexpr char origin[] = "origin";            ///< In nanoseconds, what another tool's file calls time 0 here.
inline constexpr char no_runnable[] = "no_runnable";  ///< There if waits for a CPU count as blocked.
}  // namespace fact

inline constexpr char tracy_csv_tool[] = "Tracy's csvexport";
inline constexpr char isaac_tool[] = "Isaac Sim";
inline constexpr char nsys_tool[] = "Nsight Systems";
inline constexpr char chrome_tool[] = "Chrome's trace format";

namespace vulkan_use {
inline constexpr char loader[] = "loader", driver[] = "driver", under_opengl[] = "under OpenGL", by_app[] = "instance";
}

/// The frame in which the app hung.
struct UnfinishedFrame {
  StreamId stream{};
  Nanoseconds time{};       ///< From the end of the last frame to the end of the recording.
  std::string cause;        ///< As for a slow frame. Empty if it is not known.
  std::string whereabouts;  ///< A clause that says where the thread was.

  [[nodiscard]] std::string as_fact() const;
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
  /// The fact is any number of these, one after another.
  [[nodiscard]] std::string as_fact() const;
};

/// What changes as the recording goes on.
struct Progress {
  Nanoseconds begin{};
  Nanoseconds end{};
  Nanoseconds overhead{};  ///< The recorder's estimated cost to the thread that paid most.
  std::uint64_t lost_events = 0;
};

struct Capture {
  std::string path;
  RunInfo run;
  Progress progress;
  bool is_whole = true;  ///< If not, an unknown number of events is missing from the end.
  ById<NameId, Name> names;
  ById<ThreadId, Thread> threads;
  ById<StreamId, FrameStream> streams;
  ById<DeviceId, Device> devices{Device{"OpenGL"}};
  std::vector<Diagnostic> diagnostics;
  bool has_events = true;  ///< If not, it has only `reported` and the logged frames of its streams.
  Reported reported;

  /// `value` is one of --trace.
  [[nodiscard]] bool has_traced(std::string_view value) const {
    return std::find(run.traced.begin(), run.traced.end(), value) != run.traced.end();
  }

  /// Empty if the run has no such fact.
  [[nodiscard]] std::string fact(const char* key) const {
    const auto found = run.facts.find(key);
    return found != run.facts.end() ? found->second : "";
  }

  /// The tool that measured all of it. Empty if that is frametap.
  [[nodiscard]] std::string other_tool() const { return fact(fact::imported); }
  [[nodiscard]] bool is_imported() const { return run.facts.contains(fact::imported); }
  /// Whether it is another tool's record of events of any kind, so that nothing can be said of why one is missing.
  [[nodiscard]] bool is_imported_trace() const { return other_tool() == nsys_tool || other_tool() == chrome_tool; }

  /// What is added to a time where it is shown, so that it is as its file has it.
  [[nodiscard]] Nanoseconds origin() const;

  [[nodiscard]] std::optional<UnfinishedFrame> unfinished_frame() const;
  [[nodiscard]] std::vector<Stop> stops() const;
  /// Null if it has none of that name.
  [[nodiscard]] const Diagnostic* diagnostic(std::string_view name) const {
    for (const Diagnostic& each : diagnostics) {
      if (each.name == name) return &each;
    }
    return nullptr;
  }
};

}  // namespace frametap::inline model
