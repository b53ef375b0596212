#include "system/git.h"

#include <algorithm>
#include "base/error.h"
#include "base/text.h"
#include "system/command.h"

namespace frametap::inline system {
namespace {

CommandResult run_git(const std::string& folder, std::vector<std::string> arguments,
                      const std::function<void()>& while_waiting = {}) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null"});
  return run_command(arguments, {.folder = folder, .while_waiting = while_waiting});
}

}  // namespace

std::string git(const std::string& folder, const std::vector<std::string>& arguments,
                const std::function<void()>& while_waiting) {
  CommandResult result = run_git(folder, arguments, while_waiting);
  if (result.status != 0) fail("`git {}` failed in {}:\n{}", shell_line(arguments), folder, trim(result.errors));
  if (result.output.ends_with('\n') || result.output.ends_with('\0')) result.output.pop_back();
  return result.output;
}

std::vector<std::string> git_list(const std::string& folder, const std::vector<std::string>& arguments) {
  const std::string output = git(folder, arguments);
  if (output.empty()) return {};
  return split(output, std::ranges::count(arguments, "-z") > 0 ? '\0' : '\n');
}

std::string git_root(const std::string& folder) {
  const CommandResult result = run_git(folder, {"rev-parse", "--show-toplevel"});
  if (result.status != 0) fail("git finds no repository at {}:\n{}", folder, trim(result.errors));
  return result.output.substr(0, result.output.size() - 1);
}

std::string resolve_revision(const std::string& folder, const std::string& revision) {
  const CommandResult result = run_git(folder, {"rev-parse", "--quiet", "--verify", revision + "^{commit}"});
  if (result.status == 0 && !revision.starts_with('-') && !revision.starts_with('^'))
    return std::string(trim(result.output));
  fail("the repository at {} has no commit '{}'.{}", folder, revision,
       git(folder, {"rev-parse", "--is-shallow-repository"}) == "true"
           ? " It is a shallow clone, so fetch more of its history."
           : "");
}

std::string git_commit(const std::string& folder) {
  constexpr std::string_view heading = "# branch.oid ";
  std::string commit;
  bool is_dirty = false;
  for (const std::string& line :
       split(run_git(folder, {"status", "--porcelain=v2", "--branch", "-uno"}).output, '\n')) {
    if (line.starts_with(heading) && !line.ends_with("(initial)")) commit = line.substr(heading.size());
    is_dirty = is_dirty || (!line.empty() && !line.starts_with('#'));
  }
  return is_dirty && !commit.empty() ? commit + "-dirty" : commit;
}

}  // namespace frametap::inline system
