// frametap save
#include "jobs/save.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/choosing.h"
#include "cli/command.h"

namespace frametap::inline cli {
namespace {

constexpr char save_purpose[] = "Write what a flight recording (profile --keep-last) holds now";
constexpr char save_examples[] = R"(  frametap profile --keep-last 30s -o robot ./app &
  frametap save
  frametap save -o just-now 1234)";

int save_main(const std::vector<std::string>& arguments) {
  OutputChoice output;
  Flags flags("save", "[PID]", save_purpose, save_examples);
  flags.add("-o,--output", "NAME", "Write NAME.ftap, in place of the recording's next numbered file.",
            output_handler(output));
  flags.add_switch("-f,--force-overwrite", "Replace NAME.ftap if it exists.", output.overwrite);
  flags.offer("--output", any_file());
  const std::optional<std::vector<std::string>> pids = flags.parse(arguments, Flags::Operands::anywhere);
  if (!pids) return 0;
  if (pids->size() > 1) fail("save takes one pid, and was given {}.", shell_line(*pids));
  run_save(pids->empty() ? std::nullopt : std::optional(pid_value(pids->front())), output);
  return 0;
}

}  // namespace

const Command save_command{"save", save_purpose, save_main, 2};

}  // namespace frametap::inline cli
