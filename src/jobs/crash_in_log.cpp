#include "jobs/crash_in_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "import/registry.h"
#include "import/text/lines.h"
#include "launch/cues.h"

namespace frametap::inline jobs {

std::optional<std::string> crash_in_log(const std::string& path, const std::string& stop_text) {
  // As dash, bash and Python print it. Not "Killed": a script may well kill its helpers.
  static const RE2 crash(R"(^(?:.*: line \d+: +\d+ |Fatal Python error: )?)"
                         R"((Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception))"
                         R"((?:$| +\(core dumped\)|  ))");
  const InputFile input = open_input(path);
  text::Lines lines(input.file, path, 4096);
  for (std::string_view line; lines.next(line);) {
    if (!stop_text.empty() && without_escapes(line).find(stop_text) != std::string::npos) break;
    if (std::string cause; RE2::PartialMatch({line.data(), line.size()}, crash, &cause))
      return fmt::format("'{}' in line {} of {}", cause, lines.number(), path);
  }
  return std::nullopt;
}

}  // namespace frametap::inline jobs
