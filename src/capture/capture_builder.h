// Gathers spans and presents into blocks, gives ids to what they refer to, and has them written.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "capture/window.h"
#include "formats/ftap/writer.h"
#include "wire/functions.h"

namespace frametap {

class CaptureBuilder {
 public:
  /// A thread's spans that are not yet written.
  struct Track {
    Thread thread;
    SpanBatch pending;
  };

  explicit CaptureBuilder(Descriptor file);

  Track new_track(const Thread& thread);
  void rename(Track& track, const std::string& name);

  NameId name_of(wire::FunctionId function) {
    const NameId known = function_names_[static_cast<std::uint32_t>(function)];
    return known != no_name ? known : define(function);
  }
  /// By FunctionId, the names so far of the functions that end no frame; no_name for the rest.
  [[nodiscard]] const std::vector<NameId>& plain_call_names() const { return plain_call_names_; }
  /// The name of the spans in which a thread waited for the collector.
  NameId stall_name();

  /// For a present before the window, which only moves the frame numbers on.
  void skip_present(Surface surface) { ++surfaces_[surface].skipped; }
  void add_present(Surface surface, const Track& track, Nanoseconds start, Nanoseconds end);

  /// Writes the track's spans and empties it.
  void write(Track& track);
  void write_presents();

  ftap::Writer& writer() { return writer_; }
  [[nodiscard]] std::uint64_t span_count() const { return span_count_; }
  [[nodiscard]] std::uint64_t present_count() const { return present_count_; }
  /// Spans that could not be written.
  [[nodiscard]] std::uint64_t lost_count() const { return lost_count_; }

 private:
  struct SurfaceState {
    std::int64_t skipped = 0;
    std::optional<StreamId> stream;
  };

  NameId define(wire::FunctionId function);
  NameId define(Name name);

  ftap::Writer writer_;
  std::vector<NameId> function_names_;
  std::vector<NameId> plain_call_names_;
  NameId stall_name_ = no_name;
  std::uint32_t name_count_ = 0;
  std::uint32_t thread_count_ = 0;
  std::uint32_t stream_count_ = 0;
  std::map<Surface, SurfaceState> surfaces_;
  std::map<StreamId, std::vector<Present>> pending_presents_;
  std::uint64_t span_count_ = 0;
  std::uint64_t present_count_ = 0;
  std::uint64_t lost_count_ = 0;
};

}  // namespace frametap
