// The source that drains the shared memory: the app's calls, ranges and presents. It passes the notes to the others.
#pragma once

#include <set>

#include "collect/source.h"
#include "collect/sources/calls/lifetimes.h"
#include "collect/sources/calls/translator.h"
#include "collect/sources/scheduler/thread_states.h"

namespace frametap::inline collect {

class CallLog final : public Source {
 public:
  struct Setup {
    wire::Header& header;
    ChunkReader::ChunkAt chunk_at;
    double call_cost_ns;
    std::vector<std::string> child_names;  ///< Of the rules of --child-args, in order.
  };

  CallLog(Target& target, const Sources& sources, ThreadStates& states, Setup setup);

  void look_ahead(Nanoseconds now) override;
  void poll(Nanoseconds now) override;
  void flush() override;
  void finish() override;
  void take(const Note& note) override;
  void forget(ProcessId process) override;
  void list_markers(std::vector<std::string>& names) const override;

  /// Null for a thread that has ended. Its slot is null if its memory cannot be read from here.
  [[nodiscard]] std::pair<const RecordedThread*, const wire::ThreadSlot*> find(ThreadId id) const;
  AnnotationNames& annotations() { return annotations_; }
  /// Whether a process that had frames or zones has ended.
  [[nodiscard]] bool has_outlived_measured_process() const {
    return has_lost_process_with_zones_ || target_.builder.has_forgotten_measured_process();
  }

 private:
  Translator translator();
  void settle(std::uint32_t slot, RecordedThread& thread);

  Target& target_;
  const Sources& sources_;
  ThreadStates& states_;
  wire::Header& header_;
  double call_cost_ns_;
  std::vector<std::string> child_names_;
  ChunkReader chunks_;
  const ChunkReader::Snapshot* snapshot_ = nullptr;  ///< Of this round.
  AnnotationNames annotations_;
  Lifetimes lifetimes_;
  std::set<ProcessId> with_zones_;
  bool has_lost_process_with_zones_ = false;
  std::map<std::uint32_t, RecordedThread> threads_;  ///< By slot.
  Nanoseconds last_flush_{};
  bool has_lacked_address_space_ = false;
  bool is_damaged_ = false;
};

}  // namespace frametap::inline collect
