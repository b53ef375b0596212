// Takes another tool's events in any order and on any clock, and gives them to a sink as a capture has them.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "import/events/thread_reconstructor.h"
#include "model/correlator.h"

namespace frametap::inline importers {

struct WorkOnGpu {
  Span span;  ///< With no name, it is only a batch.
  Nanoseconds busy;
  DeviceId device;
  bool is_batch_too = false;
};

class EventSorter {
 public:
  /// Where time 0 is: as the file has it, or at the first event.
  enum class Origin { kept, first_event };

  explicit EventSorter(const std::string& path) : dictionary(path), path_(path) {}

  /// Each counts what it must leave out. The first is false for that.
  bool add(const Span& span);
  void add_switch(ThreadId thread, Nanoseconds time, ThreadState state);
  void add_message(ThreadId thread, Nanoseconds time, std::string_view text);
  void add(const CounterSample& sample);
  void add_frame(const std::string& marker, std::int64_t number, const Span& frame);

  /// Work is issued by the call that has its ticket, or else at its own start and by its own thread. The calls come
  /// after all the work, unless expect_early_launches() was called.
  void add(const WorkOnGpu& work, Ticket ticket);
  void add_launch(Ticket ticket, const Span& call) { gpu_work_.add_call(ticket, {call.start, call.thread}); }
  void expect_early_launches() { gpu_work_.want_all_calls(); }

  /// For an event that has no time that can be read.
  void leave_out() { ++left_out_; }
  void warn(Diagnostic diagnostic) { diagnostics_.push_back(std::move(diagnostic)); }

  /// Whether a capture can hold these times together with the others.
  [[nodiscard]] bool fits(Nanoseconds start, Nanoseconds duration) const;

  /// Returns what was taken from every time. It adds to `run` what was traced.
  Nanoseconds finish(RunInfo run, Origin origin, CaptureSink& sink);

  Dictionary dictionary;

 private:
  struct Launch {
    Nanoseconds time;
    ThreadId thread;
  };

  bool admit(Nanoseconds start, Nanoseconds duration);
  /// A time of 0 may have been admitted before the clock was known.
  [[nodiscard]] bool is_kept(Nanoseconds time) const { return time >= origin_ && fits(time, {}); }
  bool move_to_origin(Nanoseconds& time);
  void give_spans(CaptureSink& sink);
  void give_gpu_work(CaptureSink& sink);

  std::string path_;
  std::optional<Nanoseconds> reference_;  ///< The first time that is not 0.
  std::optional<Nanoseconds> longest_at_zero_;
  Nanoseconds earliest_ = Nanoseconds::max();
  Nanoseconds latest_ = Nanoseconds::min();
  Nanoseconds origin_{};
  std::uint64_t left_out_ = 0;
  std::vector<Diagnostic> diagnostics_;

  ExternalSorter<Span, OuterFirst> spans_;  ///< With the switches and messages, which have negative durations.
  ExternalSorter<CounterSample, ByMember<&CounterSample::time>> samples_;
  Correlator<Launch, WorkOnGpu> gpu_work_;
  std::set<ThreadId> with_switches_;
  std::map<std::pair<ProcessId, std::string>, FrameStream> marked_;
};

}  // namespace frametap::inline importers
