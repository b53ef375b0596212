// The part of a capture that the user asked about.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/frames/frames.h"
#include "model/timeline.h"

namespace frametap::inline analysis {

struct Filter {
  /// Frame numbers of the main stream, both included.
  std::optional<std::pair<std::int64_t, std::int64_t>> frames;
  /// A call is in if it starts at or after `begin` and before `end`.
  Nanoseconds begin = Nanoseconds::min();
  Nanoseconds end = Nanoseconds::max();
  std::vector<std::string> threads;    ///< Tids or thread names.
  std::vector<std::string> processes;  ///< Pids or program names.
  std::vector<std::string> devices;    ///< Numbers, or parts of names.
  std::string match;                   ///< A regular expression, searched for in names.
  std::string as_typed;                ///< Empty if there is no filter.
};

class Selection {
 public:
  /// Fails if the filter names a thread, a process, a device or frames that the capture does not have.
  Selection(const Capture& capture, const Filter& filter);

  /// Drops the spans of other threads and times. The batches are then no longer in order of their start.
  /// Names are left to keeps(), since a share may need them all.
  [[nodiscard]] BatchSource apply(BatchSource source) const;
  /// The same for one batch. False if nothing is left of it.
  bool trim(SpanBatch& batch) const;
  [[nodiscard]] Nanoseconds begin() const { return begin_; }
  [[nodiscard]] Nanoseconds end() const { return end_; }
  [[nodiscard]] bool keeps(NameId name) const { return names_[name]; }
  [[nodiscard]] bool keeps(ThreadId thread) const { return threads_[thread]; }
  [[nodiscard]] bool keeps(QueueId queue) const { return queues_[queue]; }
  [[nodiscard]] bool keeps(Nanoseconds start) const { return start >= begin_ && start < end_; }
  [[nodiscard]] bool keeps(const Span& span) const {
    return keeps(span.name) && keeps(span.thread) && keeps(span.start);
  }
  /// For a row of any table.
  template <class Row>
  requires requires { Row::table; }
  [[nodiscard]] bool keeps(const Row& row) const {
    if constexpr (requires { row.queue; }) {
      if (!keeps(row.queue)) return false;
    }
    const Span at = row.anchor();
    return (at.thread == no_thread || keeps(at.thread)) && keeps(at.start) && (at.name == no_name || keeps(at.name));
  }
  /// The selected spans of a category, in order of their start.
  [[nodiscard]] Timeline in_order(const CaptureReader& reader, Category category) const;

  /// Empty unless a selected thread presents the stream.
  [[nodiscard]] FrameRange frames_of(const FrameStream& stream) const;

  /// Of the streams that a selected thread presents, or else of those in the selected processes: the longest of the
  /// best standing.
  [[nodiscard]] std::optional<StreamId> main_stream() const { return main_stream_; }

 private:
  [[nodiscard]] bool is_presented_by_selected(const FrameStream& stream) const;
  void select_frames(const Capture& capture, std::int64_t first, std::int64_t last);

  ById<NameId, bool> names_;
  ById<ThreadId, bool> threads_;
  ById<QueueId, bool> queues_;
  std::optional<StreamId> main_stream_;
  Nanoseconds begin_;
  Nanoseconds end_;
};

}  // namespace frametap::inline analysis
