#include "jobs/save.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "live/client.h"

namespace frametap::inline jobs {

void run_save(std::optional<pid_t> pid, OutputChoice output) {
  if (output.path == "-") fail("a flight recording is saved only to a file. Name one with -o.");
  if (!output.path.empty() && !output.path.ends_with(".ftap")) output.path += ".ftap";
  if (!output.path.empty()) check_output(output, {}, false);
  live::Client client(pid);
  const auto save = [&client](const Descriptor& file) {
    const nlohmann::json answer = nlohmann::json::parse(client.save(file).value_or(""), nullptr, false);
    if (!answer.is_object()) fail("the recording ended before it was saved, or belongs to another user.");
    const std::string error = printable(answer.value("error", ""));
    if (!error.empty()) fail("{}{}", error, error.ends_with('.') ? "" : ".");
    return answer.value("path", "");
  };
  if (output.path.empty()) {
    output.path = save({});
  } else {
    // The file is made here, with this user's rights and in this process's folders, and the recording only fills it.
    output.quiet = true;
    write_output(output, [&](std::FILE* out) { save(Descriptor(dup(fileno(out)))); });
  }
  std::puts(printable(output.path).c_str());
}

}  // namespace frametap::inline jobs
