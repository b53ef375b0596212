// The page for one run.
#include <fmt/format.h>

#include <filesystem>

#include "analysis/frames/run_summary.h"
#include "base/text.h"
#include "output/writers.h"
#include "page/flames.h"
#include "page/page.h"
#include "page/pages.h"
#include "page/series.h"
#include "page/timelines.h"
#include "page/whole_run.h"
#include "reports/frames/caveats.h"
#include "reports/frames/next_step.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"

namespace frametap::inline page {
namespace {

constexpr TimeUnit unit_of_calls{"µs", 1'000, 1};
constexpr TimeUnit unit_of_frames{"ms", 1'000'000, 3};

std::vector<Page::Tile> tiles_for(const RunSummary& figures, bool has_frames) {
  std::vector<Page::Tile> tiles;
  const auto add = [&tiles](const std::string& label, const Cell& value, const char* unit = "") {
    tiles.push_back(
        {label, readable_text(value, {"", Quantity::text}, in_nanoseconds, {}), value != Cell() ? unit : ""});
  };
  const auto in_ms = [](std::optional<Nanoseconds> time) {
    return time ? Cell(Decimal{1000 * to_seconds(*time), 3}) : Cell();
  };
  if (figures.fps) add("FPS", Decimal{*figures.fps, 1});
  if (has_frames) {
    add("1% low FPS", figures.low_fps ? Cell(Decimal{*figures.low_fps, 1}) : Cell());
    add("Median frame", in_ms(figures.frame_time), "ms");
    add("Median CPU", in_ms(figures.cpu_time), "ms");
    add("Median GPU", in_ms(figures.gpu_time), "ms");
  }
  if (figures.frames > 0) add("Frames", to_cell(figures.frames));
  if (figures.slow_frames) add("Slow frames", to_cell(*figures.slow_frames));
  if (figures.missed_vsyncs) add("Missed vsyncs", to_cell(*figures.missed_vsyncs));
  if (has_frames) return tiles;
  if (figures.duration > Nanoseconds{}) add("Duration (s)", Decimal{to_seconds(figures.duration), 3});
  for (const auto& [category, count] : figures.counts) {
    if (category == category::zone) add("Zones", to_cell(count));
    if (is_call(category) && is_named_span(category)) add(std::string(spelling_of(category).plural), to_cell(count));
  }
  if (figures.threads > 0) add("Threads", to_cell(figures.threads));
  return tiles;
}

/// The file, with the flags that choose the same stream in it.
std::string input_words(const Analysis& analysis, const std::string& file) {
  const Filter& filter = analysis.filter;
  std::vector<std::string> words;
  for (const auto& [flag, value] : {std::pair{"--frame-marker", analysis.capture.run.frame_marker},
                                    {"--process", join(filter.processes, ",")},
                                    {"--thread", join(filter.threads, ",")},
                                    {"--device", join(filter.devices, ",")}}) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  }
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    // A loop that frametap found may have been given any count, even 1.
    const FrameStream& stream = analysis.capture.streams[*id];
    if (stream.marker_every > 1 || stream.is_inferred)
      words.insert(words.end(), {"--frame-marker-every", std::to_string(stream.marker_every)});
  }
  words.push_back(file.starts_with('-') ? "./" + file : file);
  return shell_line(words);
}

void add_report_tables(const Analysis& analysis, const std::string& input, Page& page) {
  const auto add = [&](const Report& report) {
    Table table = report.make(analysis);
    table.unit = table.unit.nanoseconds == 1 ? unit_of_calls : unit_of_frames;
    page.add_table(report.name, std::string(report.title), std::move(table),
                   fmt::format("frametap stats -r {} {}", report.name, input));
  };
  page.begin_tables();
  for (const Report* report : all_reports()) {
    if (report->kind == Report::Kind::summary) add(*report);
  }
  add(find_report("summary"));
}

}  // namespace

void write_run_page(const CaptureReader& reader, const Filter& filter, std::FILE* out) {
  unsigned folds = needs::nothing;
  for (const Report* report : all_reports())
    folds |= report->kind != Report::Kind::on_request ? report->folds : needs::nothing;
  const Analysis analysis(reader, filter, folds);
  const Capture& capture = analysis.capture;
  const std::string file = std::filesystem::path(capture.path).filename();
  const std::string input = input_words(analysis, file);
  nlohmann::json data = {{"input", input},
                         {"memory", memory_series(analysis)},
                         {"sensors", sensor_series(analysis)},
                         {"flames", run_flames(analysis)}};
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    data["frames"] = frame_series(analysis, *id);
    data["histogram"] = frame_histogram(analysis, *id);
    data["slow"] = slow_frame_list(analysis, *id);
    data["timelines"] = frame_timelines(analysis, *id);
  }
  const bool has_frames = !data["frames"].is_null();

  const RunSummary figures(analysis);
  std::vector<std::string> subject = {file};
  for (const std::string& fact : {shell_line(capture.run.command), capture.run.device, filter.as_typed}) {
    if (!fact.empty()) subject.push_back(shortened(printable(fact), 90));
  }
  Page page(out, Page::Kind::run, join(subject, " · "), headline_of(analysis), name_of(figures.bound));
  page.add_lead(join(split(explain_verdict(analysis), '`'), ""));
  if (const std::string next = next_step(analysis); !next.empty()) page.add_lead(join(split("Next: " + next, '`'), ""));
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind != Diagnostic::Kind::note) page.add_warning(diagnostic.message);
  }
  page.add_tiles(tiles_for(figures, has_frames));
  if (const std::string caveat = gpu_time_caveat(analysis); !caveat.empty()) page.add_note(caveat);
  for (const char* chart : {"frames", "frame", "timeline", "flames", "charts"}) page.add_chart(chart);
  add_report_tables(analysis, input, page);
  data["timeline"] = whole_run_timeline(analysis, page.room_beside(data));
  page.finish(data);
}

}  // namespace frametap::inline page
