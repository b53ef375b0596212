// Answers the requests of `frametap top` and of the Python package. docs/live.md has the protocol.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "live/recent.h"
#include "memory/ledger.h"

namespace frametap::live {

struct Sources {
  const Recent& recent;
  Nanoseconds now;
  std::function<std::string(std::uint64_t)> text_of_label;
  std::function<Ledger::Levels(std::int64_t)> memory_of;
  std::function<std::vector<HotFunction>()> hottest_functions;
};

std::string answer(std::string_view request, pid_t sender, const Sources& sources);

}  // namespace frametap::live
