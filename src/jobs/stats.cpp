#include "jobs/stats.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "jobs/destination.h"
#include "jobs/fleet_reports.h"
#include "jobs/output_file.h"
#include "output/document.h"
#include "reports/report.h"

namespace frametap::inline jobs {
namespace {

/// One report, in one format, to one place.
struct Request {
  const Report* report;
  std::string as_typed;  ///< With its arguments.
  ReportArguments arguments;
  Format format;
  std::string output;
  std::string file;  ///< Empty unless the output is a file.
};

const std::string& nth_or_last(const std::vector<std::string>& list, std::size_t n, const std::string& otherwise) {
  return list.empty() ? otherwise : list[std::min(n, list.size() - 1)];
}

std::string file_for(const Request& request, const std::string& input) {
  if (request.output == "-" || request.output.starts_with('@')) return "";
  std::filesystem::path base = request.output;
  const std::filesystem::path input_base = std::filesystem::path(input).replace_extension();
  if (request.output == ".") base = input_base;
  if (request.output.ends_with('/')) base /= input_base.filename();
  return fmt::format("{}_{}.{}", base.string(), join(split(request.as_typed, ':'), "_"),
                     request.format.kind->extension);
}

/// Everything that can be wrong with the flags is found here, before anything is read or written.
std::vector<Request> plan(const StatsOptions& options) {
  std::vector<std::string> reports = options.reports;
  for (const Report* report : all_reports()) {
    if (options.reports.empty() && report->kind != Report::Kind::on_request) reports.emplace_back(report->name);
  }

  // A single report repeats too, so that it can go to several places.
  const std::size_t count = std::max({reports.size(), options.formats.size(), options.outputs.size()});
  const std::string console = "-";
  const std::string automatic = ".";
  std::vector<Request> requests;
  std::set<std::string> files;
  for (std::size_t n = 0; n < count; ++n) {
    const std::string& asked = reports[std::min(n, reports.size() - 1)];
    const Report& report = find_report(asked.substr(0, asked.find(':')));
    Request request{
        &report, asked, parse_arguments(asked, report.arguments), {}, nth_or_last(options.outputs, n, console)};
    if (request.output == "/dev/stdout") request.output = console;
    std::string format = nth_or_last(options.formats, n, automatic);
    if (format == automatic || format.starts_with(".:"))
      format.replace(0, 1, request.output == console ? "column" : "csv");
    request.format = parse_format(format);
    request.format.caps_rows = !options.top && report.kind != Report::Kind::facts;
    if (!request.format.unit) request.format.unit = options.unit;
    request.file = file_for(request, options.input.path);
    if (!request.file.empty() && !files.insert(request.file).second) {
      fail("two reports would be written to {}. Give each its own --output.", request.file);
    }
    if (std::error_code ignored; !options.overwrite && std::filesystem::exists(request.file, ignored)) {
      fail("{} exists. Add --force-overwrite to replace it.", request.file);
    }
    requests.push_back(std::move(request));
  }
  return requests;
}

/// Returns the notes that had no place beside the table.
std::vector<std::string> write_elsewhere(const Request& request, Table table, const StatsOptions& options) {
  std::vector<std::string> notes;
  const auto write = [&](std::FILE* out) { notes = write_table(std::move(table), request.format, out); };
  if (request.file.empty()) {
    Destination program = Destination::program(request.output.substr(1));
    write(program.stream());
    program.close();
  } else {
    write_output({request.file, options.overwrite, true}, write);
    notes.push_back("wrote " + request.file);
  }
  return notes;
}

bool is_for_console(const Request& request) { return request.output == "-"; }

void deliver(const Request& request, Table table, const StatsOptions& options, Document& console) {
  const std::vector<std::string> caveats = table.caveats;
  const std::vector<std::string> notes =
      is_for_console(request) ? console.add(request.as_typed, request.report->title, std::move(table), request.format)
                              : write_elsewhere(request, std::move(table), options);
  for (const std::string& note : notes) {
    if (!options.quiet || std::find(caveats.begin(), caveats.end(), note) != caveats.end()) say(note);
  }
}

}  // namespace

int run_stats_of_many(const std::vector<std::string>& inputs, StatsOptions options) {
  Fleet fleet(inputs, options.input);
  const auto is_named_after_input = [](const std::string& output) { return output == "." || output.ends_with('/'); };
  if (std::ranges::any_of(options.outputs, is_named_after_input)) {
    std::set<std::string> names;
    for (const std::string& path : std::ranges::count(options.outputs, ".") < std::ssize(options.outputs)
                                       ? fleet.paths()
                                       : std::vector<std::string>()) {
      if (const std::string name = std::filesystem::path(path).stem(); !names.insert(name).second)
        fail("two captures are called {}, so their reports cannot share a folder. With -o . each goes beside its own.",
             name);
    }
    const auto next = fleet.map<bool>([&](std::size_t index) {
      static std::mutex console;
      const std::lock_guard lock(console);
      StatsOptions one = options;
      one.input.path = fleet.files()[index].path;
      return run_stats(one), true;
    });
    while (next()) {
    }
    return fleet.finish();
  }

  // A few captures are read side by side, and many are searched for what went wrong.
  constexpr std::size_t few = 10;
  const bool was_asked_for = !options.reports.empty();
  if (!was_asked_for) options.reports = {"capture_sum", "stutter_sum"};
  if (!was_asked_for && fleet.files().size() <= few)
    options.reports.insert(options.reports.begin(), {"opengl_api_sum", "vulkan_api_sum"});
  const std::vector<Request> requests = plan(options);
  Document console(options.console, std::ranges::count_if(requests, is_for_console) > 1);
  std::optional<FleetSummary> summary;
  for (const Request& request : requests) {
    const std::string_view name = request.report->name;
    const bool is_of_all = name == "capture_sum" || name == "stutter_sum";
    if (is_of_all && !summary) summary = summarise(fleet);
    Table table = !is_of_all              ? report_of_each(fleet, *request.report, request.arguments, options.top)
                  : name == "capture_sum" ? summary->captures
                                          : summary->stutters;
    if (is_of_all && options.top) table.next_row = first_rows(std::move(table.next_row), *options.top);
    if (!has_rows(table.next_row)) {
      if (was_asked_for)
        say(fmt::format("no capture has rows for {}. `frametap stats -r {}` on one of them says why.", name, name));
      if (!was_asked_for || (request.format.kind->is_for_people && is_for_console(request))) continue;
    }
    deliver(request, std::move(table), options, console);
  }
  console.finish();
  return fleet.finish();
}

void run_stats(const StatsOptions& options) {
  const std::vector<Request> requests = plan(options);
  unsigned folds = needs::nothing;
  for (const Request& request : requests) folds |= request.report->folds | request.arguments.folds();
  const std::unique_ptr<CaptureReader> reader = open_chosen(options.input, (folds & needs::arguments) != 0);
  const Analysis analysis(*reader, options.input.filter, folds);

  Document console(options.console, std::count_if(requests.begin(), requests.end(), is_for_console) > 1);
  for (const Request& request : requests) {
    const Report& report = *request.report;
    Table table = report.make(analysis, request.arguments);
    if (!has_rows(table.next_row)) {
      // Of the default reports, only the one that people come for is worth a word when it is missing.
      const bool was_asked_for = !options.reports.empty();
      if (was_asked_for || &report == &main_call_report(analysis.capture)) say(report.why_empty(analysis));
      // A program that asked for a table still gets one.
      if (!was_asked_for || (request.format.kind->is_for_people && is_for_console(request))) continue;
    }
    if (options.top && report.kind != Report::Kind::facts)
      table.next_row = first_rows(std::move(table.next_row), *options.top);
    if (report.rows_by_default != 0 && options.reports.empty() && !options.top && request.format.kind->is_for_people) {
      table.next_row = first_rows(std::move(table.next_row), report.rows_by_default);
      table.caveats.push_back(
          fmt::format("At most {} rows are shown. For all of them, add -r {}.", report.rows_by_default, report.name));
    }
    deliver(request, std::move(table), options, console);
  }
  console.finish();
  check_written(options.console, "the output");
}

std::string describe_reports(const std::string& topic) {
  if (!topic.empty() && topic != "ALL") find_report(topic);
  std::string text = topic.empty() ? "The following built-in reports are available:\n\n" : "";
  for (const Report* report : all_reports()) {
    if (topic.empty()) {
      text += fmt::format("  {}{} -- {}\n", report->name, report->arguments, report->title);
    } else if (topic == "ALL" || topic == report->name) {
      text += fmt::format("{}{} -- {}\n\n    {}\n\n", report->name, report->arguments, report->title,
                          join(split(report->help, '\n'), "\n    "));
    }
  }
  return topic.empty() ? text + "\nFor details: frametap stats --help-reports NAME\n" : text;
}

std::string describe_formats(const std::string& topic) {
  if (!topic.empty() && topic != "ALL") find_format(topic);
  std::string text = "The following formats are available:\n\n";
  for (const FormatKind& kind : all_formats()) {
    if (!topic.empty() && topic != "ALL" && topic != kind.name) continue;
    text += fmt::format("  {}", kind.name);
    for (const std::string& option : kind.options)
      text += fmt::format("[:{}]", option == "WIDTH" ? "WIDTH..." : option);
    text += fmt::format("[:time=UNIT] -- {}\n", kind.help);
  }
  return text + R"(
  nohdr      Leave out the header.
  nolimit    Do not cut text at 100 characters.
  nofmt      Do not group digits.
  esc        Write tabs and line breaks in text as \t and \n, not as spaces.
  types      Write an object, with the type of each column in "columns" and the array in "rows".
  WIDTH      One for each column in turn: a number, . for automatic, or 0 to hide it.
  time=UNIT  As --timeunit, for this format alone.
)";
}

}  // namespace frametap::inline jobs
