// The latest frames and GPU work of each process. It is bounded, however long the run.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "model/capture.h"
#include "model/measures.h"

namespace frametap::live {

struct Work {
  GpuWork times;             ///< Its name is not used.
  std::uint64_t queue = 0;   ///< A context or a queue.
  std::uint64_t label = 0;   ///< Stands for its name. 0 for a batch.
  std::uint64_t serial = 0;  ///< A range comes after what is inside it.
};

struct FrameEnd {
  Nanoseconds time;
  ThreadId thread;
};

struct Stream {
  std::string name;
  std::int64_t number = 0;
  std::string marker;  ///< Empty if presents end its frames.
  std::int64_t frames = 0;
  std::deque<FrameEnd> ends;  ///< Of the latest, in order.
};

struct Process {
  std::int64_t pid = 0;
  std::string program;
  Nanoseconds last_active{};
  std::map<std::uint64_t, Stream> streams;     ///< By surface.
  std::multimap<Nanoseconds, Work> work;       ///< By when it was issued.
  std::multiset<Nanoseconds> unfinished;       ///< When each batch in flight was issued.
  Nanoseconds forgotten = Nanoseconds::min();  ///< Work up to then may be missing.
};

struct HotFunction {
  std::string name;
  std::string module;
  double cores;  ///< How much of one CPU it has taken.
};

struct SensorValue {
  const char* unit;
  double value;
  Nanoseconds time;
};

class Recent {
 public:
  /// The latest of each, by its device and its name.
  std::map<std::pair<std::string, std::string>, SensorValue> sensors;

  void add_frame(const Thread& thread, std::uint64_t surface, const std::string& marker, FrameEnd end);
  void begin_batch(const Thread& thread, Nanoseconds issued);
  /// A batch must have been begun.
  void add_work(ProcessId id, Work work);

  void forget(ProcessId process) { processes_.erase(process); }

  /// Those that have had frames or GPU work.
  [[nodiscard]] const std::map<ProcessId, Process>& processes() const { return processes_; }

 private:
  Process& process_of(const Thread& thread);

  std::map<ProcessId, Process> processes_;
  std::int64_t stream_count_ = 0;
  std::uint64_t work_count_ = 0;
};

}  // namespace frametap::live
