// The source of stack samples. They come from perf, from the recorder, and from looks at blocked threads. Each is
// unwound at once, so the bytes of a stack are never kept.
#pragma once

#include <map>

#include "collect/source.h"
#include "collect/sources/calls/call_log.h"
#include "collect/sources/stacks/code_table.h"
#include "collect/sources/stacks/hot_functions.h"
#include "stacks/perf_sampler.h"
#include "stacks/python_stacks.h"

namespace frametap::inline collect {

class StackLog final : public Source {
 public:
  struct Setup {
    std::optional<stacks::PerfSampler> perf;
    std::vector<std::string> symbol_folders;
  };

  StackLog(Target& target, wire::Header& header, CallLog& calls, ThreadStates& states, Setup setup);

  void watch(std::vector<pollfd>& descriptors) const override;
  void wake() override;
  void poll(Nanoseconds now) override;
  void flush() override;
  void finish() override;
  void add_thread(const Thread& thread, ThreadId id, bool is_visible) override;
  void take(const Note& note) override;

  /// Of the last few seconds.
  std::vector<live::HotFunction> hottest_functions() { return hot_.hottest(target_.now()); }
  [[nodiscard]] CodeToName code_to_name() const { return code_.to_name(modules_.all()); }

 private:
  /// One of perf's, which waits for the round to tell its thread and whether it is in the window.
  struct Pending {
    std::int64_t pid, tid;
    StackSample sample;
    std::vector<stacks::Frame> frames;
  };
  struct Process {
    stacks::AddressSpace space;
    std::string program;
    std::optional<ProcessId> id;  ///< Nothing until the recorder has started in it.
    std::optional<stacks::PythonStacks> python;
    std::uint64_t round = 0;  ///< The last that it was looked at in.
    std::map<std::int64_t, ThreadId> threads;
    std::vector<Pending> early;  ///< Its first samples, while it has no thread in the capture.
    bool has_ended = false;
    Nanoseconds next_look{}, last_blocked{};  ///< For its presenting thread.
  };

  Process& process_of(std::int64_t pid);
  void unwind(Process& process, Nanoseconds time, const wire::Registers& registers, Bytes stack,
              bool is_caller = false);
  void add_python(Process& process, std::span<const wire::PythonFrame> python, Nanoseconds time,
                  const wire::Registers& registers);
  std::span<const wire::PythonFrame> read_python(Process& process, std::int64_t tid, Nanoseconds time);
  void take_from_perf(const stacks::PerfSampler::Sample& sample);
  void take_from_recorder(const Note& note);
  /// Returns whether it was blocked, and so gave a sample.
  bool look_at_blocked(Process& process, ThreadId id, Nanoseconds now, Nanoseconds weight, bool in_calls_too);
  void look_for_blocked_threads(Nanoseconds now);
  ThreadId thread_of(Process& process, std::int64_t pid, std::int64_t tid);
  void add_early(Process& process);
  void add(StackSample sample, std::vector<stacks::Frame>& frames);

  Target& target_;
  wire::Header& header_;
  CallLog& calls_;
  ThreadStates& states_;
  std::optional<stacks::PerfSampler> perf_;
  stacks::Modules modules_;
  stacks::PythonLines python_lines_;
  CodeTable code_;
  HotFunctions hot_;
  std::map<std::int64_t, Process> processes_;  ///< By pid.
  std::vector<stacks::Frame> frames_;
  std::vector<Pending> pending_;
  std::map<std::int64_t, Nanoseconds> last_samples_;  ///< By tid, where page faults are sampled.
  std::uint64_t round_ = 1;
  Nanoseconds round_start_{};
  std::uint64_t known_lost_ = 0;
  bool has_python_ = false;
};

}  // namespace frametap::inline collect
