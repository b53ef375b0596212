#include "jobs/history.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "bench/results.h"
#include "jobs/destination.h"
#include "output/writers.h"

namespace frametap::inline jobs {
namespace {

struct MetricColumn {
  const char* metric;
  const char* heading;
  bool is_always_there;
};

constexpr MetricColumn metric_columns[] = {
    {metric::frame_time.name, "Frame Time (ms)", true},   {metric::fps.name, "FPS", true},
    {metric::cpu_time.name, "CPU Time (ms)", true},       {metric::gpu_time.name, "GPU Time (ms)", true},
    {"Frame time (Isaac Sim)", "App Update (ms)", false}, {"FPS (Isaac Sim)", "Mean FPS", false},
    {isaac_gpu_time, "GPU Frametime (ms)", false},        {metric::physics_time.name, "Physics (ms)", false},
    {metric::runtime.name, "Runtime (ms)", false},        {metric::real_time_factor.name, "Real Time Factor", false}};

Cell typical_cell(const Iteration& iteration, const char* name) {
  const auto found = iteration.outline.metrics.find(name);
  return found == iteration.outline.metrics.end() || !iteration.failure.empty() ? Cell() : Decimal{found->second, 3};
}

class HistoryTable {
 public:
  HistoryTable(const History& history, bool is_for_people) : history_(history), is_for_people_(is_for_people) {
    for (const MetricColumn& column : metric_columns) {
      const auto has_it = [&](const Iteration& each) { return typical_cell(each, column.metric) != Cell(); };
      if (column.is_always_there || std::ranges::any_of(history.iterations, has_it)) metrics_.push_back(column);
    }
    for (const Iteration& iteration : history.iterations) {
      for (const std::string& name : iteration.outline.further) {
        if (std::ranges::count(further_, name) == 0) further_.push_back(name);
      }
    }
  }

  Table make() && {
    Table table{
        {{"Iteration", Quantity::id}, {"Time", Quantity::text}, {"Commit", Quantity::text}, {"Runs", Quantity::count}}};
    for (const MetricColumn& column : metrics_) table.columns.push_back({column.heading, Quantity::value});
    table.columns.insert(table.columns.end(), {{"Reference", Quantity::text},
                                               {"vs Reference (%)", Quantity::value},
                                               {"Verdict", Quantity::text},
                                               {"vs Previous (%)", Quantity::value},
                                               {"Verdict vs Previous", Quantity::text},
                                               {"Note", Quantity::text}});
    for (const std::string& name : further_)
      table.columns.push_back({name == metric::process_cpu_time.name ? "Process CPU Time (ms)"
                               : name == metric::energy.name         ? "Energy (mJ)"
                                                                     : printable(name),
                               Quantity::value});
    std::vector<Row> rows;
    const Iteration* baseline = nullptr;
    for (const Iteration& iteration : history_.iterations) {
      rows.push_back(row_of(iteration));
      if (!iteration.failure.empty())
        table.caveats.push_back(fmt::format("{} failed: {}.", iteration.name(), iteration.failure));
      if (!iteration.is_baseline) continue;
      if (baseline != nullptr) {
        const std::string now = where_they_differ(baseline->setup.text(), iteration.setup.text()).second;
        table.caveats.push_back(
            fmt::format("{} starts a new baseline{}.", iteration.name(),
                        baseline->setup == iteration.setup ? "" : ", since the arguments changed to " + now));
      }
      baseline = &iteration;
    }
    const auto is_unjudged = [](const Iteration& each) {
      return !each.pairing.empty() && !each.from_reference && !each.is_baseline && each.failure.empty();
    };
    if (std::ranges::any_of(history_.iterations, is_unjudged))
      table.caveats.emplace_back("An iteration with no verdict ran as another benchmark's reference, with --against.");
    const auto is_single = [](const Iteration& each) { return each.outline.runs == 1 && each.from_reference; };
    if (std::ranges::any_of(history_.iterations, is_single))
      table.caveats.emplace_back("A verdict with a single run on a side is only indicative.");
    table.next_row = rows_from(std::move(rows));
    return table;
  }

 private:
  [[nodiscard]] Cell nothing() const { return is_for_people_ ? Cell("") : Cell(); }

  void add_verdict(const std::optional<Iteration::Verdict>& verdict, const Cell& otherwise, Row& row) const {
    const std::optional<double> percent = verdict ? verdict->percent : std::nullopt;
    row.push_back(!percent         ? nothing()
                  : is_for_people_ ? Cell(fmt::format("{:+.1f}", *percent))
                                   : Cell(Decimal{*percent, 2}));
    row.push_back(verdict ? Cell(verdict->outcome) : otherwise);
  }

  [[nodiscard]] Row row_of(const Iteration& iteration) const {
    std::string commit = iteration.commit;
    if (is_for_people_ && commit.size() > 12)
      commit = commit.substr(0, 12) + (commit.ends_with("-dirty") ? "-dirty" : "");
    Row row = {iteration.number, iteration.time, commit.empty() ? Cell() : Cell(commit),
               to_cell(iteration.outline.runs)};
    for (const MetricColumn& column : metrics_) row.push_back(typical_cell(iteration, column.metric));
    row.push_back(iteration.from_reference ? Cell(iteration.from_reference->against) : nothing());
    add_verdict(iteration.from_reference,
                !iteration.failure.empty() ? "failed"
                : iteration.is_baseline    ? "baseline"
                                           : nothing(),
                row);
    add_verdict(iteration.from_previous, nothing(), row);
    row.emplace_back(iteration.note);
    for (const std::string& name : further_) row.push_back(typical_cell(iteration, name.c_str()));
    return row;
  }

  const History& history_;
  bool is_for_people_;
  std::vector<MetricColumn> metrics_;
  std::vector<std::string> further_;
};

}  // namespace

void run_history(const std::string& benchmark, const std::string& output_dir, const Format& format) {
  const History history = Results(output_dir).known_history(benchmark, IterationPart::outline);
  for (const auto& [number, why] : history.unreadable) warn(why);
  if (history.iterations.empty()) fail("no iteration of {} can be read.", benchmark);
  const bool is_for_people = format.kind->is_for_people;
  const std::vector<std::string> notes = write_table(HistoryTable(history, is_for_people).make(), format, stdout);
  if (is_for_people && !notes.empty()) put("\n", stdout);
  for (const std::string& note : notes) {
    if (!is_for_people) {
      say(note);
    } else {
      put((format.kind->write == write_markdown ? "- " + markdown_escaped(printable(note)) : " " + printable(note)) +
              '\n',
          stdout);
    }
  }
  check_written(stdout, "the output");
}

}  // namespace frametap::inline jobs
