#include "jobs/check.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace frametap::inline cli {
namespace {

constexpr char check_purpose[] = "Test frametap's measurements on this machine's drivers";
constexpr char check_examples[] = R"(  frametap check
  frametap check -f markdown
  frametap check --only slowdown,vsync)";

int check_main(const std::vector<std::string>& arguments) {
  CheckOptions options;
  Flags flags("check", "", check_purpose, check_examples);
  flags.add("-f,--format", "NAME", "column, table, csv, tsv, json, or markdown for a bug report.",
            [&](const std::string& value) { options.format = value; });
  flags.add("--only", "LIST", "Run only the checks of these names.",
            [&](const std::string& value) { std::ranges::move(list_value(value), std::back_inserter(options.only)); });
  flags.add("--timeout", "SEC", "Skip the checks that are not done by then. 25 by default.",
            [&](const std::string& value) {
              options.timeout = std::min<Nanoseconds>(parse_time(value, in_seconds), std::chrono::hours(24));
              if (options.timeout <= Nanoseconds{}) fail("'{}' leaves no time.", value);
            });
  flags.offer("--format", one_of({"column", "table", "csv", "tsv", "json", "markdown"}));
  flags.offer("--only", one_of(check_names()));
  const std::optional<std::vector<std::string>> operands = flags.parse(arguments, Flags::Operands::anywhere);
  if (!operands) return 0;
  if (!operands->empty())
    fail("check runs workloads of its own. For an app, use `frametap profile {}`.", shell_line(*operands));
  return run_check(options) ? 0 : 1;
}

}  // namespace

const Command check_command{"check", check_purpose, check_main, 2};

}  // namespace frametap::inline cli
