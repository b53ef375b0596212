// The page for one run.
#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "output/writers.h"
#include "page/page.h"
#include "page/pages.h"
#include "page/series.h"
#include "page/timelines.h"
#include "reports/report.h"

namespace frametap::inline page {
namespace {

constexpr TimeUnit unit_of_calls{"µs", 1'000, 1};
constexpr TimeUnit unit_of_frames{"ms", 1'000'000, 3};

/// The report `summary`, by name.
class Facts {
 public:
  explicit Facts(const Analysis& analysis) {
    const Table table = find_report("summary").make(analysis);
    for (Row row; table.next_row(row);)
      values_.emplace(std::get<std::string>(row[0]), readable_text(row[1], table.columns[1], table.unit, {}));
  }

  [[nodiscard]] std::string operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : "";
  }

 private:
  std::map<std::string, std::string> values_;
};

std::string verdict_for(const Facts& facts, bool has_frames) {
  static const std::map<std::string, std::string> verdicts = {{"cpu", "Limited by the CPU"},
                                                              {"gpu", "Limited by the GPU"},
                                                              {"vsync", "Paced by the display"},
                                                              {"sleep", "Paced by its own waits"},
                                                              {"io", "Limited by input and output"}};
  const auto found = verdicts.find(facts["Bound"]);
  return found != verdicts.end() ? found->second : has_frames ? "What limits it is not known" : "No frames to judge by";
}

std::vector<Page::Tile> tiles_for(const Facts& facts, bool has_frames) {
  struct Wanted {
    const char *fact, *label, *note;
  };
  constexpr Wanted of_frames[] = {{"FPS", "FPS", ""},
                                  {"1% low FPS", "1% low FPS", ""},
                                  {"Frame time (ms)", "Median frame", "ms"},
                                  {"CPU time (ms)", "Median CPU", "ms"},
                                  {"GPU time (ms)", "Median GPU", "ms"},
                                  {"Frames", "Frames", ""},
                                  {"Slow frames", "Slow frames", ""},
                                  {"Missed vsyncs", "Missed vsyncs", ""}};
  std::vector<Page::Tile> tiles;
  for (const auto& [fact, label, note] : of_frames) {
    const std::string value = facts[fact];
    if (!value.empty() && (has_frames || (value != "n/a" && value != "0")))
      tiles.push_back({label, value, value == "n/a" ? "" : note});
  }
  for (const char* fact :
       {"Duration (s)", "Zones", "OpenGL calls", "Vulkan calls", "CUDA calls", "OS calls", "Threads"}) {
    const std::string value = facts[fact];
    if (!has_frames && !value.empty() && value != "n/a") tiles.push_back({fact, value});
  }
  return tiles;
}

/// The file, with the flags that choose the same stream in it.
std::string input_words(const Analysis& analysis, const std::string& file) {
  const Filter& filter = analysis.filter;
  std::vector<std::string> words;
  for (const auto& [flag, value] : {std::pair{"--frame-marker", analysis.capture.fact(fact::frame_marker)},
                                    {"--process", join(filter.processes, ",")},
                                    {"--thread", join(filter.threads, ",")},
                                    {"--device", join(filter.devices, ",")}}) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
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
  nlohmann::json data = {{"input", input}, {"memory", memory_series(analysis)}};
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    data["frames"] = frame_series(analysis, *id);
    data["histogram"] = frame_histogram(analysis, *id);
    data["slow"] = slow_frame_list(analysis, *id);
    data["timelines"] = frame_timelines(analysis, *id);
  }
  const bool has_frames = !data["frames"].is_null();

  const Facts facts(analysis);
  std::vector<std::string> subject = {file};
  for (const char* name : {"Command", "Device", "Filter"}) {
    if (const std::string value = facts[name]; !value.empty() && value != "n/a")
      subject.push_back(shortened(value, 90));
  }
  Page page(out, Page::Kind::run, join(subject, " · "), verdict_for(facts, has_frames), facts["Bound"]);
  page.add_lead(join(split(facts["Why"], '`'), ""));
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind != Diagnostic::Kind::note) page.add_warning(diagnostic.message);
  }
  page.add_tiles(tiles_for(facts, has_frames));
  if (const std::string caveat = facts["GPU time estimated"]; !caveat.empty()) page.add_note(caveat);
  for (const char* chart : {"frames", "frame", "charts"}) page.add_chart(chart);
  add_report_tables(analysis, input, page);
  page.finish(data);
}

}  // namespace frametap::inline page
