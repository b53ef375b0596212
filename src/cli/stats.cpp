#include "jobs/stats.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace frametap {
namespace {

constexpr char stats_purpose[] = "Print reports for a capture, or for another tool's file";
constexpr char stats_examples[] = R"(  frametap stats report1.ftap
  frametap stats -r opengl_api_sum --top 10 --timeunit us report1.ftap
  frametap stats -r opengl_api_trace --frames 40:41 --match Draw report1.ftap
  frametap stats -r frame_trace,osrt_sum -f csv -o . report1.ftap)";

Flags::Handler append_to(std::vector<std::string>& list) {
  return [&list](const std::string& value) {
    for (const std::string& item : list_value(value)) list.push_back(item);
  };
}

void parse_frames(const std::string& value, Filter& filter) {
  const std::vector<std::string> ends = split(value, ':');
  if (ends.size() > 2 || value.empty())
    fail("'{}' is not a range of frames. Write it like 10:20, 10:, :20 or 10.", value);
  filter.frames = {ends.front().empty() ? 1 : integer_value(ends.front(), 1),
                   ends.back().empty() ? INT64_MAX : integer_value(ends.back(), 1)};
  if (filter.frames->first > filter.frames->second) fail("'{}' ends before it begins.", value);
}

void parse_time_range(const std::string& value, Filter& filter) {
  const std::vector<std::string> ends = split(value, '/');
  if (ends.size() != 2) fail("'{}' is not a range of time. Write it like 1s/2.5s, 500ms/ or /2s.", value);
  if (!ends[0].empty()) filter.begin = parse_time(ends[0], in_nanoseconds);
  if (!ends[1].empty()) filter.end = parse_time(ends[1], in_nanoseconds);
  if (filter.begin >= filter.end) fail("'{}' does not end after it begins.", value);
}

void add_filter_flags(Flags& flags, Filter& filter) {
  const auto add = [&](const std::string& name, const char* value_name, const char* help, Flags::Handler handler) {
    flags.add(name, value_name, help, [&filter, name, handler = std::move(handler)](const std::string& value) {
      handler(value);
      filter.as_typed += (filter.as_typed.empty() ? "" : " ") + shell_line({name, value});
    });
  };
  add("--frames", "A:B", "Only frames A to B of the longest stream. Either may be left out.",
      [&](const std::string& value) { parse_frames(value, filter); });
  add("--filter-time", "A/B", "Only calls that start in this time, such as 1s/2.5s.",
      [&](const std::string& value) { parse_time_range(value, filter); });
  add("--thread", "LIST", "Only these threads, by id or name.", append_to(filter.threads));
  add("--process", "LIST", "Only these processes, by id or program name.", append_to(filter.processes));
  add("--device", "LIST", "Only the GPU work of these devices, by number or a part of the name.",
      append_to(filter.devices));
  add("--match", "REGEX", "Only functions with this in their name.", [&](const std::string& value) {
    filter.match = filter.match.empty() ? value : fmt::format("(?:{})|(?:{})", filter.match, value);
  });
}

int stats_main(const std::vector<std::string>& arguments) {
  StatsOptions options;
  std::string help;
  bool force_export = false;
  const auto is_topic = [](const std::string& word) { return !word.starts_with('-'); };

  Flags flags("stats", "FILE", stats_purpose, stats_examples);
  flags.add("-r,--report", "LIST", "Reports to print. By default, every summary that has data.",
            append_to(options.reports));
  flags.add("-f,--format", "LIST", "For each report: column, table, csv, tsv, json or markdown.",
            append_to(options.formats));
  flags.add("-o,--output", "LIST", "For each report: - (the console), . (beside FILE), a base name, or @COMMAND.",
            append_to(options.outputs));
  flags.add_switch("--force-overwrite", "Replace output files that exist.", options.overwrite);
  flags.add("--timeunit", "UNIT", "ns, us, ms or s.",
            [&](const std::string& value) { options.unit = parse_time_unit(value); });
  flags.add("--top", "N", "Only the first N rows of each report.",
            [&](const std::string& value) { options.top = integer_value(value, 1); });
  add_filter_flags(flags, options.filter);
  flags.add("--frame-marker", "NAME", "Take a frame to end with this call, range or zone.",
            [&](const std::string& value) { options.frame_marker = value; });
  flags.add("--sep", "CHAR", "The separator of a CSV file that is read. By default it is guessed.",
            [&](const std::string& value) { options.separator = separator_value(value); });
  flags.add_switch("-q,--quiet", "Print no notes or progress, only warnings.", options.quiet);
  flags.add_optional("--help-reports", "[NAME]", "List the reports, or describe one, or ALL.", is_topic,
                     [&](const std::string& topic) { help += describe_reports(topic); });
  flags.add_optional("--help-formats", "[NAME]", "List the formats and their options.", is_topic,
                     [&](const std::string& topic) { help += describe_formats(topic); });
  // nsys caches an export, which this flag renews. frametap always reads the capture itself.
  flags.add_switch("--force-export", "", force_export);

  const std::optional<std::vector<std::string>> files = flags.parse(arguments, Flags::Operands::anywhere);
  std::fputs(help.c_str(), stdout);
  if (!files || !help.empty()) return 0;
  if (files->empty()) fail("stats needs a capture, as in `frametap stats report1.ftap`.");
  if (files->size() > 1)
    fail("stats reads one capture at a time, and was given {}: {}.", files->size(), shell_line(*files));
  options.path = files->front();
  run_stats(options);
  return 0;
}

}  // namespace

const Command stats_command{"stats", stats_purpose, stats_main, 2};

}  // namespace frametap
