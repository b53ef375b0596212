#include "jobs/history.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/comparing.h"

namespace frametap::inline cli {
namespace {

constexpr char history_purpose[] = "List a benchmark's iterations with their verdicts";
constexpr char history_examples[] = R"(  frametap history cube
  frametap history --output-dir /tmp/profiles --format markdown camera)";

int history_main(const std::vector<std::string>& arguments) {
  std::string output_dir;
  Format format = parse_format("column");
  Flags flags("history", "NAME", history_purpose, history_examples);
  add_format_flag(flags, format);
  add_output_dir_flag(flags, output_dir);
  accept_config_flag(flags);
  flags.offer("", {[&] { return Results(output_dir).benchmarks(); }});

  const std::optional<std::vector<std::string>> names = flags.parse(arguments, Flags::Operands::anywhere);
  if (!names) return 0;
  if (names->size() != 1) {
    const Results results(output_dir);
    fail("history needs the name of one benchmark. {} has: {}.", results.folder().string(),
         first_few(results.benchmarks()));
  }
  run_history(names->front(), output_dir, format);
  return 0;
}

}  // namespace

const Command history_command{"history", history_purpose, history_main, 2};

}  // namespace frametap::inline cli
