// All that a capture holds except its spans. Times count from the moment the app was started.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace frametap {

enum class Category { opengl, os, profiler, other };

/// What a function does, in terms that hold for any graphics API.
struct Traits {
  bool present = false;
  bool draw = false;
  bool gpu_work = false;
  bool flush_point = false;
  bool blocking = false;
};

struct Name {
  std::string text;
  Category category = Category::other;
  Traits traits;
};

struct Thread {
  ProcessId process{};
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::string name;
  std::string program;
};

/// The call that ends a frame.
struct Present {
  ThreadId thread{};
  Nanoseconds start{};
  Nanoseconds end{};
};

/// The frames of one window or surface.
struct FrameStream {
  std::string name;
  std::int64_t first_frame = 1;   ///< The number of the frame that presents[0] ends.
  std::vector<Present> presents;  ///< In order of their end.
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

/// How the run was made.
struct RunInfo {
  std::vector<std::string> command;
  std::vector<std::string> traced;           ///< The values of --trace that were in force.
  std::map<std::string, std::string> facts;  ///< By the names in `fact`, and any that a later version adds.
  std::map<std::string, std::string> environment;
  Nanoseconds os_threshold{};
};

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
}  // namespace fact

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
  std::vector<Diagnostic> diagnostics;
};

}  // namespace frametap
