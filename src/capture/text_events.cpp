#include "capture/text_events.h"

#include <unistd.h>

#include <filesystem>

#include "base/text.h"

namespace frametap {
namespace {

constexpr std::size_t longest_fact = 2000;

/// A fact lists every value that was seen, in the order in which they were.
bool add_to_fact(RunInfo& run, const char* key, const std::string& value) {
  std::string& fact = run.facts[key];
  if (("; " + fact + "; ").find("; " + value + "; ") != std::string::npos || fact.size() > longest_fact) return false;
  fact += (fact.empty() ? "" : "; ") + value;
  return true;
}

void check_started_program(const std::string& folder, const std::string& program, wire::Topic topic,
                           Findings& findings) {
  const std::string path = std::filesystem::path(folder) / program;
  // Some programs search the PATH by trying to run each candidate.
  if (access(path.c_str(), X_OK) != 0) return;
  if (findings.add_obstacle(inspect_program(path), program)) return;
  if (topic == wire::Topic::exec_without_environment) findings.add(Finding::cleared_environment, program);
  if (topic == wire::Topic::exec_out_of_reach) findings.add(Finding::out_of_reach, program);
}

}  // namespace

bool apply_text_event(wire::Topic topic, std::string_view text, RunInfo& run, Findings& findings) {
  std::vector<std::string> fields = split(text, '\0');
  fields.resize(2);
  switch (topic) {
    case wire::Topic::device: {
      const bool new_device = add_to_fact(run, fact::device, fields[0]);
      return add_to_fact(run, fact::driver, fields[1]) || new_device;
    }
    case wire::Topic::exec:
    case wire::Topic::exec_out_of_reach:
    case wire::Topic::exec_without_environment:
      check_started_program(fields[0], fields[1], topic, findings);
      break;
    case wire::Topic::sandboxed:
      findings.add(Finding::sandboxed, fields[0]);
      break;
    case wire::Topic::isolated_library:
      findings.add(Finding::isolated_library, fields[0]);
      break;
    case wire::Topic::missing_function:
      findings.add(Finding::missing_function, fields[0]);
      break;
    case wire::Topic::unknown_function:
      findings.add(Finding::unknown_function, fields[0]);
      break;
    case wire::Topic::out_of_stubs:
      findings.add(Finding::out_of_stubs, fields[0]);
      break;
  }
  return false;
}

}  // namespace frametap
