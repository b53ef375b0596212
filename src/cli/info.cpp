#include "jobs/info.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace frametap::inline cli {
namespace {

constexpr char info_purpose[] = "List the GPUs, and what can be measured on this machine";
constexpr char info_examples[] = R"(  frametap info
  frametap info -f json
  frametap info --process 1234)";

int info_main(const std::vector<std::string>& arguments) {
  InfoOptions options;
  Flags flags("info", "", info_purpose, info_examples);
  flags.add("-f,--format", "NAME", "column, table, csv, tsv, json or markdown.",
            [&](const std::string& value) { options.format = value; });
  flags.add("--timeout", "SEC", "How long a driver gets to answer. 5 by default.", [&](const std::string& value) {
    options.timeout = parse_time(value, in_seconds);
    if (options.timeout <= Nanoseconds{}) fail("'{}' leaves no time.", value);
  });
  flags.add("--process", "PID", "Only the memory of this process, which need not be profiled.",
            [&](const std::string& value) { options.process = pid_value(value); });
  flags.offer("--format", one_of({"column", "table", "csv", "tsv", "json", "markdown"}));
  const std::optional<std::vector<std::string>> operands = flags.parse(arguments, Flags::Operands::anywhere);
  if (!operands) return 0;
  if (!operands->empty()) fail("info takes no file. For a capture, use `frametap stats {}`.", shell_line(*operands));
  run_info(options);
  return 0;
}

}  // namespace

const Command info_command{"info", info_purpose, info_main, 2};

}  // namespace frametap::inline cli
