// `frametap check`: whether frametap measures truly on this machine's drivers.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"

namespace frametap::inline jobs {

struct CheckOptions {
  std::string format = "column";
  std::vector<std::string> only;  ///< Names of checks. Empty for all.
  Nanoseconds timeout = std::chrono::seconds(25);
};

/// Returns false if any row is wrong.
bool run_check(const CheckOptions& options);

std::vector<std::string> check_names();

}  // namespace frametap::inline jobs
