#include "jobs/overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/message.h"
#include "import/registry.h"
#include "output/document.h"
#include "reports/report.h"

namespace frametap::inline jobs {
namespace {

constexpr std::uint64_t top_calls = 5;
constexpr std::uint64_t top_calls_without_frames = 10;
constexpr std::uint64_t worst_frames = 3;

/// The summary without what the user knows already, or has no reason to look at.
Table short_summary(const Analysis& analysis) {
  Table table = find_report("summary").make(analysis);
  std::vector<Row> kept;
  for (Row row; table.next_row(row) && std::get<std::string>(row[0]) != "Started";) {
    constexpr std::string_view left_out[] = {"Driver",   "Display",   "OpenGL calls", "Vulkan calls",
                                             "OS calls", "Processes", "Threads"};
    const std::string& name = std::get<std::string>(row[0]);
    const bool is_routine = (name == "Lost events" && row[1] == Cell(std::int64_t{0})) ||
                            (name == "Ended" && row[1] == Cell("with exit status 0"));
    if (!is_routine && std::ranges::find(left_out, name) == std::end(left_out)) kept.push_back(row);
  }
  std::erase_if(table.notes, [](const std::string& note) {
    return note.starts_with("OpenGL calls") || note.starts_with("Vulkan calls") || note.starts_with("OS calls");
  });
  table.next_row = rows_from(std::move(kept));
  return table;
}

/// False if it has none.
bool add_first_rows(const Report& report, const Analysis& analysis, Document& document) {
  Table table = report.make(analysis);
  if (!has_rows(table.next_row)) return false;
  const std::uint64_t count = analysis.capture.streams.empty() ? top_calls_without_frames : top_calls;
  table.next_row = first_rows(std::move(table.next_row), count);
  document.add(report.name, fmt::format("{}, first {} rows", report.title, count), std::move(table),
               parse_format("column:.:.:.:.:.:0:.:0"));
  return true;
}

}  // namespace

void print_overview(const std::string& path, std::FILE* out) {
  const std::unique_ptr<CaptureReader> reader = open_capture(path);
  const Report& summary = find_report("summary");
  const Report& calls = main_call_report(reader->capture());
  const Report& slow = find_report("frame_slow");
  const Analysis analysis(*reader, {}, summary.folds | calls.folds | slow.folds);
  Document document(out, true);
  document.add(summary.name, summary.title, short_summary(analysis), parse_format("column:nohdr:.:96"));

  if (!add_first_rows(calls, analysis, document)) {
    std::fputc('\n', out);
    say(calls.why_empty(analysis), out);
  }
  if (const Report& zones = find_report("zone_sum"); &zones != &calls) add_first_rows(zones, analysis, document);

  Table table = slow.make(analysis);
  if (has_rows(table.next_row)) {
    table.next_row = first_rows(std::move(table.next_row), worst_frames);
    const bool has_several = analysis.capture.streams.size() > 1;
    document.add(slow.name,
                 fmt::format("{}, the worst {}", slow.title,
                             std::min<std::size_t>(worst_frames, analysis.study->slow_frames().size())),
                 std::move(table), parse_format(has_several ? "column:.:.:.:0:.:0:50" : "column:0:.:.:0:.:0:70"));
  }
}

}  // namespace frametap::inline jobs
