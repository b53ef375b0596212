// Asks git about the repository that a folder is in. No hook is run.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace frametap::inline system {

/// Its output, without the end of the last line. Fails with git's own message.
std::string git(const std::string& folder, const std::vector<std::string>& arguments,
                const std::function<void()>& while_waiting = {});
/// The lines of that, or its items if there is a -z.
std::vector<std::string> git_list(const std::string& folder, const std::vector<std::string>& arguments);

std::string git_root(const std::string& folder);
/// The commit's full id.
std::string resolve_revision(const std::string& folder, const std::string& revision);

/// The one that is checked out, with "-dirty" after it if a tracked file has changed. Empty without git or a commit.
std::string git_commit(const std::string& folder);

inline std::string short_commit(const std::string& id) { return id.substr(0, 12); }

}  // namespace frametap::inline system
