// `frametap top`: the live state of an app that is being profiled.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/time.h"

namespace frametap::inline jobs {

struct TopOptions {
  std::optional<pid_t> pid;
  Nanoseconds interval = std::chrono::seconds(1);
  std::optional<std::int64_t> iterations;
};

void run_top(const TopOptions& options);

}  // namespace frametap::inline jobs
