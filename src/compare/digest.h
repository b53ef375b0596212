// What a comparison needs of one run, whatever kind of file it came from.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "compare/significance.h"
#include "model/frame_marker.h"

namespace frametap::inline compare {

/// Beside frames that frametap measured itself.
inline constexpr char isaac_gpu_time[] = "GPU time (Isaac Sim)";

struct Metric {
  Metric(const MetricId& its_id, const Sample& its_sample) : name(its_id.name), id(its_id), sample(its_sample) {}

  std::string name;  ///< Where the app reports a figure that frametap measures too, this ends with the app's name.
  MetricId id;
  Sample sample;
};

/// A file holds some kinds and cannot hold others.
enum class ZoneKind {
  zone,
  gpu,
  shader,
  target,
  opengl,
  vulkan,
  osrt,
  nvtx,
  cuda,
  opencl,
  nvvideo,
  v4l2,
  syscall,
  mpi,
  openmp,
  openacc
};
/// For each kind, its name and how a message speaks of it. From `opengl` on, the name is a value of --trace.
inline constexpr std::pair<std::string_view, std::string_view> zone_kinds[] = {{"zone", "zones"},
                                                                               {"gpu", "GPU zones"},
                                                                               {"shader", "shaders"},
                                                                               {"target", "render targets"},
                                                                               {"opengl", "OpenGL calls"},
                                                                               {"vulkan", "Vulkan calls"},
                                                                               {"osrt", "OS calls"},
                                                                               {"nvtx", "NVTX ranges"},
                                                                               {"cuda", "CUDA calls"},
                                                                               {"opencl", "OpenCL calls"},
                                                                               {"nvvideo", "NvVideo calls"},
                                                                               {"v4l2", "V4L2 requests"},
                                                                               {"syscall", "system calls"},
                                                                               {"mpi", "MPI calls"},
                                                                               {"openmp", "OpenMP events"},
                                                                               {"openacc", "OpenACC events"}};
std::string_view name_of(ZoneKind kind);
/// What follows a zone's name, such as " (GPU)". Zones of one name are matched only if this is the same.
std::string_view suffix_of(ZoneKind kind);

/// Any named span. Times are totals, in nanoseconds.
struct ZoneDigest {
  struct Time {
    double total = 0;
    double in_frames = 0;  ///< The part from the first frame's start to the last one's end.
  };

  std::string name;
  std::string file;
  std::uint32_t line = 0;
  ZoneKind kind = ZoneKind::zone;
  double calls = 0;
  Time time;
  std::optional<Sample::StandardError> standard_error;
  /// What may be blamed on it: a range without the ranges inside it, and an OS call only where it holds a frame up.
  Time own;
};

/// A function's name and, unless it is the app's own, its module. Two builds of an app often differ in their file
/// names.
using FunctionKey = std::pair<std::string, std::string>;

/// The CPU time that counts for a function: its own, and that of the libraries that it calls.
struct FunctionDigest {
  std::string module;
  std::string location;
  double time = 0;
  double samples = 0;
  double error = 0;  ///< As a part of `time`, from its spread within the run.
};

/// Why a gate must not pass on a run.
struct Flaw {
  enum class Kind { none, app_failed, run_failed, cut_short, no_frames, no_zones, hung };

  Kind kind = Kind::none;
  std::string detail;  ///< How the app ended, as in "by signal 11", or why the run failed.

  [[nodiscard]] bool exists() const { return kind != Kind::none; }
  /// To follow the name of the run.
  [[nodiscard]] std::string predicate() const;
};

inline constexpr double most_contention = 0.99, largest_figure = 1e20;

struct Digest {
  std::string path;
  std::string tool = "frametap";
  bool is_printed_by_app = false;
  std::map<std::string, std::string> conditions;  ///< Under which it ran, by what a warning calls them.
  std::map<std::string, double> clocks;           ///< The mean of each device, in MHz.
  std::vector<std::string> warnings;
  Flaw flaw;
  bool was_stopped = false;  ///< By frametap. What the app then does is no part of the run.
  bool ended_early = false;  ///< Before the frames that were asked for, which may be its habit or a hidden crash.

  double frameless_end = 0;  ///< In seconds, how long the app went on after its last frame, if that was long.
  std::string started;       ///< In a form that sorts by time. Empty if it is not known.
  /// The part of the frames' time in which the app waited for a CPU, if the file tells.
  std::optional<double> contention;

  double frames = 0;  ///< 0 if it is not known.
  double timed_frames = 0;
  std::vector<Metric> metrics;
  struct StreamLength {
    std::size_t frames = 0;
    bool ended_early = false;  ///< Long before the main one.
  };
  std::map<std::string, StreamLength> streams;  ///< By the name of its frame time.
  std::map<std::string, Sample> calls;          ///< Of each graphics function, in a frame.

  std::set<ZoneKind> kinds;  ///< Those that it would have, had they run.
  bool has_own_times = false;
  bool has_self_times = false;  ///< In place of whole ones.
  std::vector<ZoneDigest> zones;
  std::map<FunctionKey, FunctionDigest> functions;
  std::map<std::vector<std::string>, double> stacks;  ///< The CPU time of each, if that was asked for.
  double samples = 0;
  double sample_time = 0;  ///< What a sample stands for, on average.

  [[nodiscard]] bool ran_in_slices() const {
    const auto method = conditions.find("methods");
    return method != conditions.end() && method->second == "slices";
  }
  [[nodiscard]] const Metric* find(std::string_view name) const;
};

struct DigestOptions {
  Filter filter;
  FrameMarker frame_marker;  ///< For a table of totals, it names the zone that has a call for each frame.
  bool self = false;
  bool keeps_stacks = false;
};

Digest digest_of(const CaptureReader& reader, const DigestOptions& options);

/// Adds the figures that the app itself reported for the same run.
void add_reported_figures(Digest& run, const Digest& reported);

}  // namespace frametap::inline compare
