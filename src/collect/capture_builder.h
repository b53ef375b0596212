// Gathers spans, presents and table rows into blocks, gives ids to what they refer to, and has them written.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collect/window.h"
#include "model/capture.h"
#include "model/sink.h"
#include "store/writer.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {

inline Api api_of(wire::FunctionId function) { return wire::is_vulkan(function) ? Api::vulkan : Api::opengl; }

class CaptureBuilder {
 public:
  /// A thread's spans that are not yet written.
  struct Track {
    Thread thread;
    SpanBatch pending;
    SpanBatch ranges;
  };

  /// Beyond this many names, further ranges share one.
  static constexpr std::size_t most_labels = 20000;

  CaptureBuilder(std::shared_ptr<store::BlockSink> sink, std::string frame_marker, const wire::Settings& settings);

  ThreadId add_thread(const Thread& thread);
  void replace_thread(ThreadId id, const Thread& thread);
  /// For a thread that has Tracy's zones. The recorder may have told of it, or may do so later, or never.
  ThreadId share_thread(const Thread& thread);
  /// `name` is the kernel's. One that the app has given with name_thread() comes before it.
  void rename(Track& track, const std::string& name);
  void name_thread(ProcessId process, std::int64_t tid, std::string name);

  NameId name_of(wire::FunctionId function) {
    if (wire::is_of_library(function)) return name_of_library_call(function);
    const NameId known = function_names_[static_cast<std::uint32_t>(function)];
    return known != no_name ? known : define(function);
  }
  /// The source of calls sets this, since such names are in the shared memory.
  std::function<NameId(wire::FunctionId)> name_of_library_call;
  /// By FunctionId, the names so far of the traced functions that end no frame; no_name for the rest.
  [[nodiscard]] const std::vector<NameId>& plain_call_names() const { return plain_call_names_; }
  /// The name of the spans in which a thread waited for the collector.
  NameId stall_name();
  /// The name of something else that belongs to a call, such as the GPU's work for it.
  NameId name_of(wire::FunctionId function, Category category);
  /// The name of a range, on the CPU or the GPU. Its text may come later.
  NameId name_of(wire::Label label, Category category);
  void define(wire::Label label, std::string text);
  /// Empty until it has come.
  [[nodiscard]] std::string text_of(wire::Label label) const;
  /// The name of a file, a lock or another object, with its secrets hidden. Past a limit, all further ones share a
  /// name.
  NameId object_name(const std::string& text);
  NameId define(const Name& name);
  void redefine(NameId id, const Name& name) { writer_.define(id, name); }
  [[nodiscard]] std::vector<std::string> range_names() const;
  /// The ranges since the last call whose names were too many to keep.
  std::uint64_t take_nameless_count() { return std::exchange(nameless_count_, 0); }

  /// Its name may come later.
  QueueId queue_of(ProcessId process, wire::DeviceNumber number);
  QueueId add_queue(const std::string& name);

  void add_range(Track& track, NameId name, Nanoseconds start, Nanoseconds duration) {
    track.ranges.add(name, start, duration);
    write_ranges_if_full(track);
  }
  void write_ranges_if_full(Track& track) {
    if (track.ranges.size() >= rows_per_table) write_ranges(track);
  }

  /// For a row of any table.
  void add(const auto& row) { writer_.add(row); }

  /// Before the first frame of a set of Tracy's.
  void add_set(Surface surface, const FrameSet& set, std::int64_t every);
  /// For a present before the window, which only moves the frame numbers on.
  void skip_present(Surface surface) { ++surfaces_[surface].skipped; }
  void add_present(Surface surface, const std::string& program, const Present& present);
  /// Gets each of those, if it is set.
  std::function<void(StreamId, const StreamInfo&, const Present&)> see_present;
  /// Nothing until the surface has a present in the window.
  [[nodiscard]] std::optional<StreamId> stream_of(Surface surface) const;
  /// What ends its frames, if no present does.
  [[nodiscard]] std::string marker_of(Surface surface) const;
  [[nodiscard]] bool has_seen_frame_marker() const;
  /// Whether a process that has not been forgotten has ended a frame.
  [[nodiscard]] bool has_living_surface() const { return !surfaces_.empty(); }
  /// Whether a process that has been forgotten had frames or Tracy's zones.
  [[nodiscard]] bool has_forgotten_measured_process() const { return has_forgotten_measured_process_; }
  void forget(ProcessId process);
  /// For a surface that has a stream.
  void describe(Surface surface, const Display& display);

  /// Writes the track's spans and empties it.
  void write(Track& track);
  /// The same for spans that are not calls.
  void write(SpanBatch& batch);
  void write_presents();

  store::Writer& writer() { return writer_; }
  [[nodiscard]] std::uint64_t span_count() const { return span_count_; }
  [[nodiscard]] std::uint64_t present_count() const { return present_count_; }
  /// Spans that could not be written.
  [[nodiscard]] std::uint64_t lost_count() const { return lost_count_; }

  /// Of all the streams of a process together, in the window.
  struct FramesSoFar {
    std::int64_t count = 0;
    Nanoseconds first_end{};
    Nanoseconds longest_gap{};
    StreamId stream{};  ///< This and the next are of the latest.
    Present present;
  };
  [[nodiscard]] const std::map<ProcessId, FramesSoFar>& frames_so_far() const { return frames_so_far_; }

 private:
  std::map<ProcessId, FramesSoFar> frames_so_far_;
  struct SurfaceState {
    std::int64_t skipped = 0;
    std::optional<StreamId> stream;
    StreamInfo entry;
  };
  struct KnownThread {
    std::optional<ThreadId> id;
    Thread thread;
    std::string given_name;
    bool has_zones = false;
    bool is_unclaimed = false;  ///< Only Tracy has told of it.
  };
  struct LabelNames {
    std::string text;
    std::map<Category, NameId> names;
  };

  static constexpr std::size_t rows_per_table = 8192;

  void write_ranges(Track& track);
  LabelNames* find_label(wire::Label label);
  KnownThread& known_thread(ProcessId process, std::int64_t tid);

  NameId define(wire::FunctionId function);

  store::Writer writer_;
  std::string frame_marker_;
  std::map<std::pair<ProcessId, std::int64_t>, KnownThread> known_threads_;
  wire::Settings settings_;
  std::map<std::pair<ProcessId, wire::DeviceNumber>, QueueId> queues_;
  std::vector<NameId> function_names_;
  std::vector<NameId> plain_call_names_;
  NameId stall_name_ = no_name;
  std::map<std::pair<wire::FunctionId, Category>, NameId> other_names_;
  std::unordered_map<wire::Label, LabelNames> labels_;
  std::unordered_map<std::string, NameId> objects_;
  LabelNames nameless_{"(other ranges)"};
  std::uint64_t nameless_count_ = 0;
  std::uint32_t name_count_ = 0;
  std::uint32_t thread_count_ = 0;
  std::uint32_t stream_count_ = 0;
  std::uint32_t queue_count_ = 0;
  bool has_forgotten_marker_ = false;
  bool has_forgotten_measured_process_ = false;
  std::map<Surface, SurfaceState> surfaces_;
  std::map<StreamId, Presents> pending_presents_;
  std::uint64_t span_count_ = 0;
  std::uint64_t present_count_ = 0;
  std::uint64_t lost_count_ = 0;
};

}  // namespace frametap::inline collect
