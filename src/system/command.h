// Runs a helper program, such as git or a build, and takes what it prints.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace frametap::inline system {

struct CommandResult {
  int status = 0;  ///< As a shell gives it.
  std::string output, errors;
};

struct CommandOptions {
  std::string folder = ".";
  bool merges_errors = false;  ///< Into the output.
  /// Is called again and again meanwhile. If it throws, the program and all that it started are ended first.
  std::function<void()> while_waiting;
};

/// It gets no input, no terminal, and none of the variables by which a git hook names its repository.
CommandResult run_command(const std::vector<std::string>& command, const CommandOptions& options = {});

}  // namespace frametap::inline system
