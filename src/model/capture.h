// All that a capture holds except its spans. Times count from the moment the app was started.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/diagnostic.h"
#include "model/ids.h"
#include "model/presents.h"
#include "model/reported.h"
#include "model/run_info.h"

namespace frametap::inline model {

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
  Category category = category::other;
  Traits traits;
  /// A zone's file and line, an NVTX range's domain, or where a figure of memory comes from.
  std::string source;
};

/// An NVTX range has its domain and a colon before it, even if the domain is the default one, which has no name.
inline std::string printed_name(const Name& name) {
  return is_nvtx(name.category) ? name.source + ':' + name.text : name.text;
}

inline const char* style_of(const Name& nvtx_range) {
  return nvtx_range.category == category::nvtx_push_pop ? "PushPop" : "StartEnd";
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

/// Where one API's work for a GPU goes: all OpenGL contexts, a Vulkan device, CUDA on one GPU, or a context of Tracy's.
/// Users know it as a device, by the number that --device takes.
struct Queue {
  std::string name;
  /// The same for all queues of one physical GPU. If it is empty, the queue is taken to have a GPU to itself.
  std::string gpu;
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

/// A stream without its frames.
struct StreamInfo {
  std::string name;
  std::int64_t first_frame = 1;  ///< The number of the frame that presents[0] ends.
  std::string marker;            ///< The call or range that ends its frames, if no present does.
  bool has_gaps = false;         ///< Each frame is then all of its Present, and does not begin where the last ended.
  Display display;
  std::int64_t marker_every = 1;  ///< So many markers make one frame.
  bool is_inferred = false;       ///< frametap chose the marker, as the step of a loop that never presents.

  [[nodiscard]] bool is_marked() const { return !marker.empty(); }
  [[nodiscard]] std::int64_t frame_at(std::size_t index) const {
    return first_frame + static_cast<std::int64_t>(index);
  }
};

/// The frames of one window or surface, or of a process's frame marker.
struct FrameStream : StreamInfo {
  struct SwapInterval {
    static constexpr std::int64_t longest = 1000;
    std::int64_t from_frame;
    std::int64_t interval;
  };

  static constexpr Nanoseconds discarded{-1};
  static constexpr Nanoseconds not_known{-2};

  Presents presents;  ///< In order of their end.
  /// By index in `presents`, when the frame reached the display, or one of the two values above. It may be empty.
  std::vector<Nanoseconds> shown;
  std::vector<SwapInterval> swap_intervals;  ///< In order. Before the first, the interval is 1.
  LoggedFrames logged;
};

/// What changes as the recording goes on.
struct Progress {
  Nanoseconds begin{};
  Nanoseconds end{};
  Nanoseconds overhead{};  ///< The recording's estimated cost to the thread that paid most.
  std::uint64_t lost_events = 0;

  /// For the part of the run between two times.
  [[nodiscard]] Progress between(Nanoseconds from, Nanoseconds to) const {
    to = std::min(to, end);
    from = std::min(std::max(from, begin), to);
    return {from, to, in_proportion(overhead, to - from, end - begin), lost_events};
  }
};

struct Capture {
  std::string path;
  RunInfo run;
  Progress progress;
  bool is_whole = true;  ///< If not, an unknown number of events is missing from the end.
  ById<NameId, Name> names;
  ById<ThreadId, Thread> threads;
  ById<StreamId, FrameStream> streams;
  ById<QueueId, Queue> queues{Queue{"OpenGL"}};
  std::vector<Diagnostic> diagnostics;
  bool has_events = true;  ///< If not, it has only `reported` and the logged frames of its streams.
  Reported reported;

  /// `value` is one of --trace.
  [[nodiscard]] bool has_traced(std::string_view value) const {
    return std::find(run.traced.begin(), run.traced.end(), value) != run.traced.end();
  }

  [[nodiscard]] bool is_imported() const { return !run.provenance.tool.empty(); }

  /// Null if it has none of that type.
  [[nodiscard]] const Diagnostic* diagnostic(const DiagnosticType& type) const {
    const auto found = std::ranges::find(diagnostics, type.code, &Diagnostic::code);
    return found != diagnostics.end() ? &*found : nullptr;
  }
};

/// The physical GPU of each queue. A GPU has the number of its first queue.
ById<QueueId, GpuId> gpus_of_queues(const Capture& capture);

/// Whether calls of this API were asked for when the capture was made.
inline bool was_traced(const Capture& capture, Api api) { return capture.has_traced(info(api).trace_value); }

inline bool has_any(const Capture& capture, Category category) {
  return std::ranges::any_of(capture.names, [&](const Name& name) { return name.category == category; });
}

/// Whether the app itself used Vulkan, traced or not.
inline bool uses_vulkan(const Capture& capture) { return capture.run.vulkan == VulkanUse::by_app; }

/// The API that the app draws with. Many look at both OpenGL and Vulkan before they choose.
Api main_api(const Capture& capture);

}  // namespace frametap::inline model
