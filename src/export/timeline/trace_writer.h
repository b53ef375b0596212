// What a timeline viewer's file is made of: tracks, and the slices, instants and values on them.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "analysis/stacks/call_stacks.h"
#include "model/capture.h"
#include "model/measures.h"

namespace frametap::inline exports {

/// Both count from 0, in the order in which they are declared.
enum class TrackId : std::uint32_t {};
enum class LabelId : std::uint32_t {};

struct Track {
  enum class Kind { process, thread, row, counter, bytes };
  enum class Content { other, calls, states, gpu_batches, gpu_work, path };

  Kind kind;
  std::string name;
  std::int32_t pid = 0;
  std::int32_t tid = 0;  ///< Of a thread.
  TrackId parent{};      ///< Of a row or a counter: its thread or its process.
  Content content = Content::other;
  ThreadId thread{};  ///< The thread that it is about, or any one of its process.
  QueueId queue{};    ///< Of work on a GPU.
};

/// That of the steps of a critical path, each of which is named after its thread.
inline constexpr std::string_view path_category = "critical_path";

/// The name of many events.
struct Label {
  std::string name;
  std::string_view category;
  std::string file;
  std::uint32_t line = 0;
};

struct Annotation {
  std::string_view key;
  std::int64_t value;  ///< A time or a count, which is never negative.
};

struct TraceEvent {
  LabelId label;
  Nanoseconds time;
  Nanoseconds duration{};
  std::string_view own_name;  ///< In place of the label's, if it is not empty.
  std::span<const Annotation> annotations;
  const StateSpan* states = nullptr;  ///< Of a slice on a track of states.
  const GpuWork* work = nullptr;      ///< Of a slice on a GPU's track.
};

/// A track's slices nest, and begin and end in order. Tracks may take turns in any way.
class TraceWriter {
 public:
  virtual ~TraceWriter() = default;

  virtual void declare(const Track& track) = 0;
  virtual void declare(const Label& label) = 0;

  virtual void begin(TrackId track, const TraceEvent& slice) = 0;
  virtual void end(TrackId track, Nanoseconds time) = 0;
  virtual void instant(TrackId track, const TraceEvent& event) = 0;
  virtual void count(TrackId track, LabelId label, Nanoseconds time, double value) = 0;
  /// Only some viewers have a place for the stack samples of running threads. `track` is a thread's.
  [[nodiscard]] virtual bool takes_samples() const { return false; }
  virtual void sample(TrackId /*track*/, Nanoseconds /*time*/, StackId /*stack*/, const CallStacks& /*stacks*/) {}
  virtual void finish() = 0;
};

std::unique_ptr<TraceWriter> perfetto_writer(std::FILE* out);
std::unique_ptr<TraceWriter> chrome_writer(std::FILE* out);

}  // namespace frametap::inline exports
