#include "model/run_info.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstring>

#include "base/secrets.h"
#include "base/text.h"

namespace frametap::inline model {

std::string ExitStatus::describe() const {
  const std::string ways[] = {"",
                              fmt::format("with exit status {}", number),
                              fmt::format("by signal {} ({})", number, strsignal(number)),
                              "by frametap, at the end of the window",
                              "by frametap, when shutdown_timeout was over",
                              "after the window, unrecorded"};
  return (is_after_measurement ? "after the measurement, " : "") + ways[static_cast<std::size_t>(kind)];
}

void hide_secrets(RunInfo& run) {
  run.command = without_secrets(std::move(run.command));
  for (auto& [name, value] : run.environment) value = without_secrets(value);
  for (auto& [key, value] : run.tags) {
    const std::string both = without_secrets(join({key, value}, "="));
    value = both.substr(both.find('=') + 1);
  }
  for (std::string* text : {&run.child_args, &run.parameters, &run.start_on_output, &run.stop_on_output})
    *text = without_secrets(*text);
  static const RE2 user_and_host(R"(, User: [^,]*|^User: [^,]*(, )?)");
  RE2::GlobalReplace(&run.system, user_and_host, "");
}

}  // namespace frametap::inline model
