#include "jobs/top.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace frametap::inline cli {
namespace {

constexpr char top_purpose[] = "Show the frames, GPU times and memory of an app while it is profiled";
constexpr char top_examples[] = R"(  frametap profile -o none ./app &
  frametap top
  frametap top -d 0.25 1234
  frametap top -n 1 | tee state.txt)";

int top_main(const std::vector<std::string>& arguments) {
  TopOptions options;
  Flags flags("top", "[PID]", top_purpose, top_examples);
  flags.add("-d,--interval", "SEC", "The time between looks. 1 by default.", [&](const std::string& value) {
    options.interval = parse_time(value, in_seconds);
    if (options.interval < std::chrono::milliseconds(10)) fail("'{}' is less than 10 ms.", value);
  });
  flags.add("-n,--iterations", "N", "End after N looks.",
            [&](const std::string& value) { options.iterations = integer_value(value, 1); });
  const std::optional<std::vector<std::string>> pids = flags.parse(arguments, Flags::Operands::anywhere);
  if (!pids) return 0;
  if (pids->size() > 1) fail("top takes one pid, and was given {}.", shell_line(*pids));
  if (!pids->empty()) options.pid = pid_value(pids->front());
  run_top(options);
  return 0;
}

}  // namespace

const Command top_command{"top", top_purpose, top_main, 2};

}  // namespace frametap::inline cli
