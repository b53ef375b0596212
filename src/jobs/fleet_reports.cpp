#include "jobs/fleet_reports.h"

#include <set>

#include "analysis/frames/run_summary.h"
#include "base/message.h"
#include "reports/frames/capture_sum.h"
#include "reports/stacks/stutter_sum.h"

namespace frametap::inline jobs {
namespace {

/// A report's rows may refer to all of this.
struct OpenReport {
  std::string path;
  std::unique_ptr<CaptureReader> reader;
  std::unique_ptr<Analysis> analysis;
  Table table;
};

struct FleetStutter {
  std::uint64_t frames = 0, captures = 0;
  Nanoseconds lost{}, worst{};
  Row of_worst;  ///< Its object, frame, location and capture.
  /// For a file of a flight recording: when the recording began, and each of the frames.
  std::string flight;
  std::vector<Stutter::Frame> each;
};
using FleetStutters = std::map<std::pair<std::string, std::string>, FleetStutter>;

FleetStutters stutters_in(const Analysis& analysis) {
  FleetStutters all;
  for (const auto& [worst, frames, lost, each] : find_stutters(analysis)) {
    const std::optional<Blame>& blame = worst.blame;
    // Functions of one name in several files are one here.
    FleetStutter& its = all[{worst.cause, blame ? analysis.stacks()[blame->frame.function].name : ""}];
    its.frames += frames, its.lost += lost, its.captures = 1;
    if (analysis.capture.run.flight) {
      its.flight = analysis.capture.run.started;
      its.each.insert(its.each.end(), each.begin(), each.end());
    }
    if (worst.time <= its.worst) continue;
    its.worst = worst.time;
    its.of_worst = {if_known(worst.object), analysis.capture.streams[worst.frame.stream].frame_at(worst.frame.index),
                    blame ? if_known(analysis.stacks().location_of(blame->frame)) : Cell(), analysis.capture.path};
  }
  return all;
}

/// Adds up the stutters of captures. The files of a flight recording may overlap, and a frame counts only once.
class FleetStutterSum {
 public:
  void add(FleetStutters of_capture) {
    ++captures_;
    for (auto& [key, its] : of_capture) {
      FleetStutter& sum = all_[key];
      sum.frames += its.frames, sum.captures += its.captures, sum.lost += its.lost;
      if (its.worst > sum.worst) sum.worst = its.worst, sum.of_worst = std::move(its.of_worst);
      for (const Stutter::Frame& frame : its.each) {
        Counted again{frame, &sum, captures_};
        const auto [known, is_new] = counted_[its.flight].try_emplace(frame.begin, again);
        if (is_new || known->second.capture == captures_) continue;
        // A file that was saved in a hang has only the start of that frame.
        if (frame.time > known->second.frame.time) std::swap(known->second, again);
        --again.sum->frames, again.sum->lost -= again.frame.lost;
      }
    }
  }

  FleetStutters finish() && {
    std::erase_if(all_, [](const auto& entry) { return entry.second.frames == 0; });
    return std::move(all_);
  }

 private:
  struct Counted {
    Stutter::Frame frame;
    FleetStutter* sum;
    std::size_t capture;
  };

  FleetStutters all_;
  std::size_t captures_ = 0;
  std::map<std::string, std::map<Nanoseconds, Counted>> counted_;  ///< By when the recording began, and the frame.
};

Table table_of(const FleetStutters& all) {
  std::vector<std::pair<Nanoseconds, Row>> ranked;
  for (const auto& [key, its] : all) {
    Row row = {to_cell(its.frames), to_cell(its.lost), if_known(key.first), if_known(key.second)};
    row.insert(row.end(), its.of_worst.begin(), its.of_worst.end());
    row.push_back(to_cell(its.captures));
    ranked.emplace_back(its.lost, std::move(row));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  std::vector<Row> rows;
  rows.reserve(ranked.size());
  for (auto& [lost, row] : ranked) rows.push_back(std::move(row));
  std::vector<Column> columns = stutter_columns();
  columns.insert(columns.end(),
                 {{"Capture", Quantity::text, Column::Overflow::cut_at_start}, {"Captures", Quantity::count}});
  return {columns,
          rows_from(std::move(rows)),
          in_milliseconds,
          {"Cause, Function and Object are n/a where they are not known. stutter_sum of one capture says why."}};
}

}  // namespace

Table report_of_each(Fleet& fleet, const Report& report, const ReportArguments& arguments,
                     std::optional<std::uint64_t> top) {
  const auto next = fleet.map<std::shared_ptr<OpenReport>>([&fleet, &report, arguments, top](std::size_t index) {
    const unsigned folds = report.folds | arguments.folds();
    auto open = std::make_shared<OpenReport>(
        OpenReport{fleet.files()[index].path, fleet.open(index, (folds & needs::arguments) != 0)});
    open->analysis = std::make_unique<Analysis>(*open->reader, fleet.choice().filter, folds);
    open->table = report.make(*open->analysis, arguments);
    if (top && report.kind != Report::Kind::facts)
      open->table.next_row = first_rows(std::move(open->table.next_row), *top);
    return open;
  });
  std::shared_ptr<OpenReport> first = next().value_or(nullptr);
  if (!first) fail("none of the files could be read.");
  Table table{
      first->table.columns, {}, first->table.unit, {"The same report of one capture says why a figure is n/a."}};
  table.columns.insert(table.columns.begin(), {"Capture", Quantity::text, Column::Overflow::cut_at_start});
  table.next_row = [next, open = std::move(first), columns = table.columns.size(),
                    said = std::set<std::string>()](Row& row) mutable {
    for (; open; open = next().value_or(nullptr)) {
      if (!open->table.next_row(row)) continue;
      for (const std::string& caveat : std::exchange(open->table.caveats, {})) {
        if (said.size() < 10 && said.insert(caveat).second) say(fmt::format("in {}: {}", open->path, caveat));
      }
      row.insert(row.begin(), open->path);
      if (row.size() != columns)
        fail("{} has other columns in this report than the files before it. Read it apart.", open->path);
      return true;
    }
    return false;
  };
  return table;
}

FleetSummary summarise(Fleet& fleet) {
  std::vector<Row> rows;
  const auto next = fleet.map<std::pair<Row, FleetStutters>>(
      [&fleet](std::size_t index) {
        const std::unique_ptr<CaptureReader> reader = fleet.open(index);
        const Analysis analysis(*reader, fleet.choice().filter, needs::causes);
        return std::pair(figures_of_capture(analysis), stutters_in(analysis));
      },
      [&](std::size_t index, const std::string&) {
        rows.push_back({fleet.files()[index].path, {}, {}, {}, {}, {}, {}, {}, {}, "skipped"});
      });
  FleetStutterSum stutters;
  while (auto one = next()) {
    rows.push_back(std::move(one->first));
    stutters.add(std::move(one->second));
  }
  return {capture_table(std::move(rows)), table_of(std::move(stutters).finish())};
}

}  // namespace frametap::inline jobs
