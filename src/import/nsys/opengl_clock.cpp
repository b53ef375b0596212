#include "import/nsys/opengl_clock.h"

#include <algorithm>

namespace frametap::nsys {
namespace {

constexpr std::int64_t sampled_calls = 2000;
constexpr std::int64_t least_conflicts = 10;

/// Counts the calls that would begin or end where their thread can do neither, with and without the lead.
class Conflicts {
 public:
  Conflicts(std::map<std::int64_t, std::vector<std::int64_t>> edges, std::int64_t lead)
      : edges_(std::move(edges)), lead_(lead) {
    for (auto& [thread, times] : edges_) std::ranges::sort(times);
  }

  void add_absence(std::optional<std::int64_t> thread, std::optional<std::int64_t> from,
                   std::optional<std::int64_t> to) {
    const auto found = edges_.find(thread.value_or(0));
    if (found == edges_.end() || !from || !to || *from >= *to || *to > INT64_MAX - lead_) return;
    const auto between = [&times = found->second](std::int64_t low, std::int64_t high) {
      return std::ranges::lower_bound(times, high) - std::ranges::upper_bound(times, low);
    };
    as_written_ += between(*from, *to);
    corrected_ += between(*from + lead_, *to + lead_);
  }

  [[nodiscard]] bool show_lead() const { return as_written_ >= least_conflicts && corrected_ * 10 < as_written_; }

 private:
  std::map<std::int64_t, std::vector<std::int64_t>> edges_;
  std::int64_t lead_;
  std::int64_t as_written_ = 0;
  std::int64_t corrected_ = 0;
};

}  // namespace

Nanoseconds opengl_clock_lead(const Tables& tables) {
  using Row = Tables::Row;
  // The only lead that is known to occur is the session's start on the machine's clock.
  std::int64_t start = 0, stop = 0;
  tables.scan("ANALYSIS_DETAILS", {"startTime", "stopTime"},
              [&](const Row& row) { start = row.integer(0).value_or(0), stop = row.integer(1).value_or(0); });
  if (start <= 0 || stop <= start) return {};

  std::map<std::int64_t, std::vector<std::int64_t>> edges;
  std::int64_t earliest = INT64_MAX;
  tables.scan(
      "OPENGL_API", {"start", "end", "globalTid"},
      [&](const Row& row) {
        earliest = std::min(earliest, row.integer(0).value_or(INT64_MAX));
        for (const int edge : {0, 1}) edges[row.integer(2).value_or(0)].push_back(row.integer(edge).value_or(0));
      },
      sampled_calls);
  if (earliest < start || earliest > stop) return {};
  // All would lie after the session's end. With --ts-normalize, the other tables' times would too.
  std::int64_t other = 0;
  for (const char* table : {"OSRT_API", "SCHED_EVENTS", "CUPTI_ACTIVITY_KIND_RUNTIME"})
    tables.scan(
        table, {"start"}, [&other](const Row& row) { other = row.integer(0).value_or(other); }, 1);
  if (earliest > stop - start && other > 0 && other < std::min(start, stop - start)) return Nanoseconds(start);

  Conflicts conflicts(std::move(edges), start);
  tables.scan("OSRT_API", {"start", "end", "globalTid"},
              [&](const Row& row) { conflicts.add_absence(row.integer(2), row.integer(0), row.integer(1)); });
  std::map<std::optional<std::int64_t>, std::optional<std::int64_t>> left_at;
  tables.scan("SCHED_EVENTS", {"start", "isSchedIn", "globalTid"}, [&](const Row& row) {
    const bool is_in = row.integer(1) != 0;
    const std::optional<std::int64_t> left =
        std::exchange(left_at[row.integer(2)], is_in ? std::nullopt : row.integer(0));
    if (is_in) conflicts.add_absence(row.integer(2), left, row.integer(0));
  });
  return Nanoseconds(conflicts.show_lead() ? start : 0);
}

}  // namespace frametap::nsys
