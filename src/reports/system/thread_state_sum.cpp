// thread_state_sum: running, runnable and blocked, for each thread and each blocking graphics call on it.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/calls/state_sums.h"
#include "base/text.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

using namespace std::chrono_literals;

/// Where a filter cuts a stretch of mixed states, the rows say no more than is known.
class StateRows {
 public:
  explicit StateRows(bool has_runnable) : has_runnable_(has_runnable) {}

  void add(const Thread& thread, const std::string& name, const StateSum& sum) {
    Row& row = rows.emplace_back(Row{fmt::format("{} ({})", thread.name, thread.tid), name, to_cell(sum.total)});
    const std::array times{sum.running, sum.runnable, sum.total - sum.running - sum.runnable};
    for (std::size_t state = 0; state < times.size(); ++state) {
      const bool is_known = sum.doubt[state] <= sum.total / 5;
      row.push_back(is_known && (has_runnable_ || state != 1) ? to_cell(times[state]) : Cell());
      if (is_known) largest_doubt_ = std::max(largest_doubt_, sum.doubt[state]);
      has_unknown_ = has_unknown_ || !is_known;
    }
  }

  [[nodiscard]] std::vector<std::string> caveats() const {
    constexpr char why[] = "The filter cuts through stretches of which only the totals were recorded.";
    std::vector<std::string> sentences = {why};
    if (largest_doubt_ >= 100us)
      sentences.push_back(fmt::format("The figures are right to within {}.", in_ms(largest_doubt_)));
    if (has_unknown_) sentences.emplace_back("Those that could be off by a fifth of Total are n/a. Widen the filter.");
    return sentences.size() > 1 ? std::vector{join(sentences, " ")} : std::vector<std::string>{};
  }

  std::vector<Row> rows;

 private:
  bool has_runnable_;
  bool has_unknown_ = false;
  Nanoseconds largest_doubt_{};
};

Table make_thread_state_sum(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const ById<ThreadId, ThreadStateSums> sums = sum_states(analysis.reader, analysis.selection);
  std::vector<ThreadId> threads = sums.ids();
  std::erase_if(threads, [&](ThreadId id) { return sums[id].whole.total == Nanoseconds{}; });
  const auto rank = [&](ThreadId id) { return std::pair(!sums[id].calls.empty(), sums[id].whole.running); };
  std::stable_sort(threads.begin(), threads.end(), [&](ThreadId a, ThreadId b) { return rank(a) > rank(b); });

  const bool has_runnable = capture.run.provenance.has_runnable;
  StateRows rows(has_runnable);
  for (const ThreadId id : threads) {
    const Thread& thread = capture.threads[id];
    rows.add(thread, thread.name, sums[id].whole);
    std::vector<std::pair<NameId, StateSum>> calls(sums[id].calls.begin(), sums[id].calls.end());
    std::stable_sort(calls.begin(), calls.end(), [](auto& a, auto& b) { return a.second.total > b.second.total; });
    for (const auto& [name, sum] : calls) {
      if (analysis.selection.keeps(name)) rows.add(thread, capture.names[name].text, sum);
    }
  }
  Table table{{{"Thread", Quantity::text},
               {"Name", Quantity::text},
               {"Total", Quantity::time},
               {"Running", Quantity::time},
               {"Runnable", Quantity::time},
               {"Blocked", Quantity::time}},
              rows_from(std::move(rows.rows))};
  table.caveats = rows.caveats();
  if (const std::string& caveat = capture.run.provenance.state_caveat; !caveat.empty()) table.caveats.push_back(caveat);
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

}  // namespace frametap::inline reports
