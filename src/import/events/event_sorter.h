// Takes another tool's events in any order and on any clock, and gives them to a sink as a capture has them.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "import/events/correlator.h"
#include "import/events/thread_reconstructor.h"

namespace frametap::inline importers {

struct WorkOnGpu {
  Span span;  ///< With no name, it is only a batch.
  Nanoseconds busy;
  QueueId queue;
  bool is_batch_too = false;
};

class EventSorter {
 public:
  /// Where time 0 is: as the file has it, or at the first event.
  enum class Origin { kept, first_event };

  explicit EventSorter(const std::string& path) : dictionary(path), path_(path) {}

  /// Returns false if the span was dropped. Here and below, dropped events are counted in a diagnostic.
  bool add(const Span& span);
  void add_switch(ThreadId thread, Nanoseconds time, ThreadState state);
  void add_message(ThreadId thread, Nanoseconds time, std::string_view text);
  void add(const CounterSample& sample) {
    if (admit(sample.time, {})) add_row(sample);
  }
  /// For a row whose times have been admitted.
  template <class Row>
  void add_row(const Row& row) {
    std::get<Rows<Row>>(rows_).add(row);
  }
  void add_frame(const std::string& marker, std::int64_t number, const Span& frame);

  /// Work is issued by the call that has its ticket, or else at its own start and by its own thread. The calls come
  /// after all the work, unless expect_early_launches() was called.
  void add(const WorkOnGpu& work, Ticket ticket);
  void add(const GpuOperation& operation, Ticket ticket) { operations_.add_work(ticket, operation); }
  void add_launch(Ticket ticket, const Span& call) {
    gpu_work_.add_call(ticket, {call.start, call.thread});
    operations_.add_call(ticket, call);
  }
  void expect_early_launches() { gpu_work_.want_all_calls(); }

  /// For an event that has no time that can be read.
  void leave_out() { ++left_out_; }
  void warn(Diagnostic diagnostic) { diagnostics_.push_back(std::move(diagnostic)); }

  /// Makes the capture reach over these times. Returns false, and counts a dropped event, if it cannot.
  bool admit(Nanoseconds start, Nanoseconds duration);
  /// Whether a capture can hold these times together with the others.
  [[nodiscard]] bool fits(Nanoseconds start, Nanoseconds duration) const;

  /// It adds to `run` what was traced.
  void finish(RunInfo run, Origin origin, CaptureSink& sink);

  Dictionary dictionary;

 private:
  struct Launch {
    Nanoseconds time;
    ThreadId thread;
  };

  struct EarlierAnchor {
    bool operator()(const auto& a, const auto& b) const { return a.anchor().start < b.anchor().start; }
  };
  template <class Row>
  using Rows = ExternalSorter<Row, EarlierAnchor>;

  /// A time of 0 may have been admitted before the clock was known.
  [[nodiscard]] bool is_kept(Nanoseconds time) const { return time >= origin_ && fits(time, {}); }
  bool move_to_origin(Nanoseconds& time);
  void give_spans(CaptureSink& sink);
  void give_gpu_work(CaptureSink& sink);
  template <class Row>
  void give_row(Row row, CaptureSink& sink);

  std::string path_;
  std::optional<Nanoseconds> reference_;  ///< The first time that is not 0.
  std::optional<Nanoseconds> longest_at_zero_;
  Nanoseconds earliest_ = Nanoseconds::max();
  Nanoseconds latest_ = Nanoseconds::min();
  Nanoseconds origin_{};
  std::uint64_t left_out_ = 0;
  std::vector<Diagnostic> diagnostics_;

  ExternalSorter<Span, OuterFirst> spans_;  ///< With the switches and messages, which have negative durations.
  std::tuple<Rows<CounterSample>, Rows<CallArguments>, Rows<MpiCall>, Rows<RangeHandover>, Rows<PageFaults>,
             Rows<QueuedPacket>, Rows<StackSample>>
      rows_;
  Correlator<Span, GpuOperation> operations_;
  Correlator<Launch, WorkOnGpu> gpu_work_;
  std::set<ThreadId> with_switches_;
  std::map<std::pair<ProcessId, std::string>, FrameStream> marked_;
};

}  // namespace frametap::inline importers
