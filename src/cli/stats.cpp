#include "jobs/stats.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "jobs/fleet.h"
#include "jobs/sides.h"
#include "reports/report.h"

namespace frametap::inline cli {
namespace {

constexpr char stats_purpose[] = "Print reports for captures, or for other tools' files";
constexpr char stats_examples[] = R"(  frametap stats report1.ftap
  frametap stats -r opengl_api_sum --top 10 --timeunit us report1.ftap
  frametap stats -r opengl_api_trace --frames 40:41 --match Draw report1.ftap
  frametap stats -r frame_trace,osrt_sum -f csv -o . report1.ftap
  frametap stats recordings/
  frametap stats -r opengl_api_sum,cuda_gpu_kern_sum:base report1.sqlite)";

int stats_main(const std::vector<std::string>& arguments) {
  StatsOptions options;
  std::string help;
  bool force_export = false;
  const auto is_topic = [](const std::string& word) { return !word.starts_with('-'); };

  Flags flags("stats", "FILE...", stats_purpose, stats_examples);
  flags.add("-r,--report", "LIST", "Reports to print. By default, every summary that has data.",
            append_to(options.reports));
  flags.add("-f,--format", "LIST", "For each report: column, table, csv, tsv, json, markdown or html.",
            append_to(options.formats));
  flags.add("-o,--output", "LIST", "For each report: - (the console), . (beside FILE), a base name, or @COMMAND.",
            append_to(options.outputs));
  flags.add_switch("--force-overwrite", "Replace output files that exist.", options.overwrite);
  flags.add("--timeunit", "UNIT", "ns, us, ms or s.",
            [&](const std::string& value) { options.unit = parse_time_unit(value); });
  flags.add("--top", "N", "Only the first N rows of each report.",
            [&](const std::string& value) { options.top = integer_value(value, 1); });
  bool all_runs = false;
  add_all_runs_flag(flags, all_runs);
  add_filter_flags(flags, options.input.filter);
  add_symbols_flag(flags, options.input.symbol_folders);
  add_reading_flags(flags, options.input.frame_marker, options.input.separator);
  flags.add_switch("-q,--quiet", "Print no notes or progress, only warnings.", options.quiet);
  flags.add_optional("--help-reports", "[NAME]", "List the reports, or describe one, or ALL.", is_topic,
                     [&](const std::string& topic) { help += describe_reports(topic); });
  flags.add_optional("--help-formats", "[NAME]", "List the formats and their options.", is_topic,
                     [&](const std::string& topic) { help += describe_formats(topic); });
  // nsys caches an export, which this flag renews. frametap always reads the capture itself.
  flags.add_switch("--force-export", "", force_export);

  std::vector<std::string> reports;
  for (const Report* report : all_reports()) reports.emplace_back(report->name);
  flags.offer("--report", list_of(reports));
  flags.offer("--help-reports", one_of(reports));
  flags.offer("--format", list_of(format_names()));
  flags.offer("--help-formats", one_of(format_names()));
  flags.offer("--timeunit", one_of({"ns", "us", "ms", "s"}));
  flags.offer("--output", any_file());
  flags.offer("", files_or_iterations());

  const std::optional<std::vector<std::string>> files = flags.parse(arguments, Flags::Operands::anywhere);
  std::fputs(help.c_str(), stdout);
  if (!files || !help.empty()) return 0;
  if (files->empty()) fail("stats needs a capture, as in `frametap stats report1.ftap`.");
  if (all_runs || names_many(*files)) return run_stats_of_many(*files, options);
  options.input.path = file_named(files->front());
  run_stats(options);
  return 0;
}

}  // namespace

const Command stats_command{"stats", stats_purpose, stats_main, 2};

}  // namespace frametap::inline cli
