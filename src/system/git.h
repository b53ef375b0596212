// The commit that a folder is checked out at.
#pragma once

#include <string>

namespace frametap::inline system {

/// With "-dirty" after it if a tracked file has changed. Empty without git or a commit.
std::string git_commit(const std::string& folder);

}  // namespace frametap::inline system
