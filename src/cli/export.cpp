#include "jobs/export.h"

#include <filesystem>
#include "base/error.h"
#include "base/text.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "jobs/fleet.h"
#include "jobs/sides.h"

namespace frametap::inline cli {
namespace {

constexpr char export_purpose[] = "Convert a capture for another tool, or cut it down";
constexpr char export_examples[] = R"(  frametap export --type perfetto report1.ftap
  frametap export --type chrome --frames 400:420 -o stutter.json report1.ftap
  frametap export --type ftap --frames 400:420 -o stutter.ftap report1.ftap
  frametap export --type sqlite report1.ftap
  frametap export --type parquet -o fleet recordings/
  frametap export --type folded --frames 412 -o - report1.ftap
  frametap export --type tracy -o run.tracy report1.ftap
  frametap export --type tracy-csv -o zones.csv run.tracy
  frametap export --type tracy-csv --sep , --self --filter physics report1.ftap)";

int export_main(const std::vector<std::string>& arguments) {
  ExportOptions options;
  std::optional<ExportOptions::Type> type;
  std::optional<std::string> separator;
  bool all_runs = false;
  bool unwrap = false;
  bool gpu = false;
  bool messages = false;

  Flags flags("export", "FILE...", export_purpose, export_examples);
  flags.add("-t,--type", "TYPE",
            "perfetto, chrome or tracy for a viewer; sqlite or parquet; folded; tracy-csv; or ftap.",
            [&](const std::string& value) {
              type = export_type(value);
              if (!type)
                fail("'{}' is none of {}.{}", value, join(export_types(), ", "), suggestion(value, export_types()));
            });
  flags.add("-o,--output", "OUT", "The file to write. By default a CSV is printed, and the rest go beside FILE.",
            output_handler(options.output));
  flags.add_switch("-f,--force-overwrite", "Replace OUT if it exists.", options.output.overwrite);
  add_all_runs_flag(flags, all_runs);
  add_filter_flags(flags, options.input.filter);
  add_symbols_flag(flags, options.input.symbol_folders);
  add_frame_marker_flag(flags, options.input.frame_marker);
  flags.add("-s,--sep", "CHAR", "The CSV's separator (tab).",
            [&](const std::string& value) { separator = separator_value(value); });
  flags.add_switch("-e,--self", "Self times: leave out the zones inside each zone.", options.csv.self);
  flags.add_switch("-u,--unwrap", "A row for each zone, not for each name.", unwrap);
  flags.add_switch("-g,--gpu", "A row for each GPU zone.", gpu);
  flags.add_switch("-m,--messages", "A row for each message.", messages);
  flags.add("--filter", "TEXT", "Only rows with this in their name, in either case.",
            [&](const std::string& value) { options.csv.filter = value; });
  flags.offer("--type", one_of(export_types()));
  flags.offer("--output", any_file());
  flags.offer("", files_or_iterations());

  const std::optional<std::vector<std::string>> files = flags.parse(arguments, Flags::Operands::anywhere);
  if (!files) return 0;
  if (files->empty() || !type)
    fail("export needs a type and a capture, as in `frametap export --type perfetto report1.ftap`.");
  if (std::error_code ignored;
      files->size() == 2 && !std::filesystem::exists(files->back(), ignored) && !names_iteration(files->back()))
    fail("there is no capture {}. The file to write goes after -o, and a filter after --filter.", files->back());
  const bool is_csv = *type == ExportOptions::Type::tracy_csv;
  if (!is_csv && (separator || options.csv.self || unwrap || gpu || messages || !options.csv.filter.empty()))
    fail("--sep, --self, --unwrap, --gpu, --messages and --filter are for --type tracy-csv.");
  if ((is_csv || *type == ExportOptions::Type::tracy) && !options.input.filter.as_typed.empty())
    fail("Tracy's types hold the whole capture. {} is for perfetto, chrome, sqlite, parquet, folded and ftap.",
         options.input.filter.as_typed);
  if ((gpu && messages) || ((gpu || messages) && options.csv.self))
    fail("--gpu, --messages and --self do not go together. Choose one.");

  using Rows = TracyCsvOptions::Rows;
  options.csv.rows = gpu ? Rows::gpu_zones : messages ? Rows::messages : unwrap ? Rows::zones : Rows::totals;
  options.csv.separator = separator.value_or(options.csv.separator);
  options.type = *type;
  if (all_runs || names_many(*files) || *type == ExportOptions::Type::parquet)
    return run_export_of_many(*files, options);
  options.input.path = file_named(files->front());
  if (is_csv && options.output.path.empty()) options.output.path = "-";
  run_export(options);
  return 0;
}

}  // namespace

const Command export_command{"export", export_purpose, export_main, 2};

}  // namespace frametap::inline cli
