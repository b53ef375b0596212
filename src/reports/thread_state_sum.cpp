// thread_state_sum: running, runnable and blocked, for each thread and each blocking graphics call on it.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/state_sums.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

Row state_row(const Thread& thread, const std::string& name, const StateSum& sum, bool has_runnable) {
  return {fmt::format("{} ({})", thread.name, thread.tid),
          name,
          to_cell(sum.total),
          to_cell(sum.running),
          has_runnable ? to_cell(sum.runnable) : Cell(),
          to_cell(sum.total - sum.running - sum.runnable)};
}

Table make_thread_state_sum(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const ById<ThreadId, ThreadStateSums> sums = sum_states(analysis.reader, analysis.selection);
  std::vector<ThreadId> threads = sums.ids();
  std::erase_if(threads, [&](ThreadId id) { return sums[id].whole.total == Nanoseconds{}; });
  const auto rank = [&](ThreadId id) { return std::pair(!sums[id].calls.empty(), sums[id].whole.running); };
  std::stable_sort(threads.begin(), threads.end(), [&](ThreadId a, ThreadId b) { return rank(a) > rank(b); });

  const bool has_runnable = capture.fact(fact::no_runnable).empty();
  std::vector<Row> rows;
  for (const ThreadId id : threads) {
    const Thread& thread = capture.threads[id];
    rows.push_back(state_row(thread, thread.name, sums[id].whole, has_runnable));
    std::vector<std::pair<NameId, StateSum>> calls(sums[id].calls.begin(), sums[id].calls.end());
    std::stable_sort(calls.begin(), calls.end(), [](auto& a, auto& b) { return a.second.total > b.second.total; });
    for (const auto& [name, sum] : calls) {
      if (analysis.selection.keeps(name))
        rows.push_back(state_row(thread, capture.names[name].text, sum, has_runnable));
    }
  }
  Table table{{{"Thread", Quantity::text},
               {"Name", Quantity::text},
               {"Total", Quantity::time},
               {"Running", Quantity::time},
               {"Runnable", Quantity::time},
               {"Blocked", Quantity::time}},
              rows_from(std::move(rows))};
  if (capture.other_tool() == nsys_tool)
    table.caveats = {
        has_runnable ? "Runnable is the time after a preemption. Blocked includes the wait for a CPU after a wake-up."
                     : "Runnable is n/a, and counts as Blocked: the export does not say why a thread left the CPU."};
  return table;
}

}  // namespace

extern const Report thread_state_sum{
    "thread_state_sum",
    "Thread States",
    Report::Kind::summary,
    needs::nothing,
    make_thread_state_sum,
    why_no_thread_states,
    "A row for each thread, under its own name, and then one for each blocking or long call that it made.\n"
    "Running is on a CPU, Runnable is waiting for one, and Blocked is waiting for anything else.\n"
    "A thread's row includes its calls. Threads that make such calls come first, then those that ran longest."};

}  // namespace frametap
