#include "base/error.h"
#include "base/text.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"

namespace frametap::inline cli {
namespace {

constexpr char compare_purpose[] = "Say what changed between runs, and whether it is real";
constexpr char compare_examples[] = R"(  frametap compare before.ftap after.ftap
  frametap compare --self --top 10 before.csv after.csv
  frametap compare --gate --format markdown runs-of-main/ runs-of-branch/
  frametap compare cube@ref cube@2 cube@last)";

int compare_main(const std::vector<std::string>& arguments) {
  CompareOptions options;
  DigestOptions& digest = options.reading.digest;
  Settings settings;
  Flags flags("compare", "REF NEW [NEWER...]", compare_purpose, compare_examples);
  add_printing_flags(flags, options.printing);
  flags.add_switch("--self", "Self times: leave out the zones inside each zone.", digest.self);
  add_gate_flags(flags, options.gate, settings);
  add_reading_flags(flags, digest.frame_marker, options.reading.separator);
  add_symbols_flag(flags, options.reading.symbol_folders);
  flags.add("--process", "LIST", "Only these processes, by id or program name.",
            [&](const std::string& value) { digest.filter.processes = list_value(value); });
  flags.add("--match", "REGEX", "Only zones with this in their name.",
            [&](const std::string& value) { digest.filter.match = value; });
  add_output_dir_flag(flags, options.reading.output_dir);
  accept_config_flag(flags);
  flags.offer("", files_or_iterations(options.reading.output_dir));

  const std::optional<std::vector<std::string>> inputs = flags.parse(arguments, Flags::Operands::anywhere);
  if (!inputs) return 0;
  if (inputs->size() < 2)
    fail("compare needs a reference and something newer, as in `frametap compare before.ftap after.ftap`.");
  options.inputs = *inputs;
  options.gate_on = settings.list("gate_on");
  if (const std::optional<std::string> threshold = settings.text("threshold"))
    options.threshold = parse_threshold(*threshold);
  return run_compare(options);
}

}  // namespace

const Command compare_command{"compare", compare_purpose, compare_main, 2};

}  // namespace frametap::inline cli
