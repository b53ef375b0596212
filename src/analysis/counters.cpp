#include "analysis/counters.h"

#include <map>
#include <set>
#include <utility>

namespace frametap::inline analysis {
namespace {

/// One category of memory, in all processes.
struct Level {
  std::map<ProcessId, CounterSample> by_process;
  CounterSample sum;
  bool is_owed = false;  ///< The sum is from before the selection, and has not been shown.

  void take(ProcessId process, const CounterSample& sample) {
    const CounterSample before = std::exchange(by_process[process], sample);
    const std::int64_t objects = sum.objects.value_or(0) + sample.objects.value_or(0) - before.objects.value_or(0);
    sum = {sample.thread, sample.name, sample.time, sum.value + sample.value - before.value,
           sample.objects ? std::optional(objects) : std::nullopt};
    if (sample.value == 0 && sample.objects.value_or(0) == 0) by_process.erase(process);
  }
};

}  // namespace

void for_each_sample(const CaptureReader& reader, const Selection& selection,
                     const std::function<void(const CounterSample&)>& visit) {
  const Capture& capture = reader.capture();
  // Memory is a process's, whichever of its threads are selected.
  std::set<ProcessId> processes;
  for (const ThreadId id : capture.threads.ids()) {
    if (selection.keeps(id)) processes.insert(capture.threads[id].process);
  }
  const Nanoseconds begin = std::max(selection.begin(), capture.progress.begin);
  std::map<NameId, Level> levels;
  const auto pay = [&](Level& level) {
    level.sum.time = begin;
    if (std::exchange(level.is_owed, false) && begin <= capture.progress.end) visit(level.sum);
  };
  for_each_row<CounterSample>(reader, [&](const CounterSample& sample) {
    const ProcessId process = capture.threads[sample.thread].process;
    if (!selection.keeps(sample.name) || sample.time >= selection.end() || !processes.contains(process)) return;
    if (capture.names[sample.name].category == category::counter) {
      if (selection.keeps(sample.thread) && selection.keeps(sample.time)) visit(sample);
      return;
    }
    Level& level = levels[sample.name];
    if (sample.time >= begin) pay(level);
    level.take(process, sample);
    level.is_owed = sample.time < begin;
    if (!level.is_owed) visit(level.sum);
  });
  for (auto& [name, level] : levels) pay(level);
}

ById<NameId, CounterSum> sum_counters(const CaptureReader& reader, const Selection& selection) {
  ById<NameId, CounterSum> sums(reader.capture().names.size());
  for_each_sample(reader, selection, [&sums](const CounterSample& sample) {
    CounterSum& sum = sums[sample.name];
    if (sum.count++ == 0) sum.min = sum.max = sample.value;
    sum.total += sample.value;
    sum.min = std::min(sum.min, sample.value);
    sum.max = std::max(sum.max, sample.value);
    if (sample.time >= sum.last.time) sum.last = sample;
  });
  return sums;
}

}  // namespace frametap::inline analysis
