#include "jobs/report.h"

#include "base/error.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"

namespace frametap::inline cli {
namespace {

constexpr char report_purpose[] = "Write one HTML page that shows a run, or a comparison";
constexpr char report_examples[] = R"(  frametap report report1.ftap
  frametap report -o change.html before.ftap after.ftap
  frametap report -o trend.html cube@1 cube@2 cube@last)";

int report_main(const std::vector<std::string>& arguments) {
  ReportOptions options;
  CompareOptions& comparing = options.comparing;
  DigestOptions& digest = comparing.reading.digest;
  Flags flags("report", "FILE [NEW...]", report_purpose, report_examples);
  flags.add("-o,--output", "OUT", "The page to write. By default it goes beside FILE, or is comparison.html.",
            output_handler(options.output));
  flags.add_switch("-f,--force-overwrite", "Replace OUT if it exists.", options.output.overwrite);
  add_filter_flags(flags, digest.filter);
  add_reading_flags(flags, digest.frame_marker, comparing.reading.separator);
  add_symbols_flag(flags, comparing.reading.symbol_folders);
  flags.add_switch("--self", "In a comparison, self times: leave out the zones inside each zone.", digest.self);
  flags.add("--threshold", "PCT", "In a comparison, the slowdown that matters (5).",
            [&](const std::string& value) { comparing.threshold = parse_threshold(value); });
  add_output_dir_flag(flags, comparing.reading.output_dir);
  accept_config_flag(flags);
  flags.offer("--output", any_file());
  flags.offer("", files_or_iterations(comparing.reading.output_dir));

  const std::optional<std::vector<std::string>> inputs = flags.parse(arguments, Flags::Operands::anywhere);
  if (!inputs) return 0;
  if (inputs->empty()) fail("report needs a capture, as in `frametap report report1.ftap`.");
  for (const std::string& input : *inputs) {
    if (input.ends_with(".html")) fail("{0} is no capture. The page to write goes after -o, as in `-o {0}`.", input);
  }
  comparing.inputs = *inputs;
  if (options.output.path.empty())
    options.output.path = inputs->size() == 1 ? beside(inputs->front(), "html") : "comparison.html";
  run_report(options);
  return 0;
}

}  // namespace

const Command report_command{"report", report_purpose, report_main, 2};

}  // namespace frametap::inline cli
