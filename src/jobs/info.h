// `frametap info`: the GPUs, and what can be measured here.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/time.h"

namespace frametap::inline jobs {

struct InfoOptions {
  std::string format = "column";
  Nanoseconds timeout = std::chrono::seconds(5);
  std::optional<pid_t> process;  ///< Then only its memory is printed.
};

void run_info(const InfoOptions& options);

}  // namespace frametap::inline jobs
