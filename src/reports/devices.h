// How reports speak of the devices and the threads whose work they keep apart.
#pragma once

#include <fmt/format.h>

#include <string>

#include <algorithm>
#include <set>
#include "model/capture.h"

namespace frametap::inline reports {

/// With the number that --device takes.
inline std::string describe_device(const Capture& capture, QueueId id) {
  return fmt::format("device {}: {}", index_of(id), capture.queues[id].name);
}

inline std::string describe_thread(const Capture& capture, ThreadId id) {
  return fmt::format("{} ({})", capture.threads[id].name, capture.threads[id].tid);
}

/// Several are given as "worker* (8 threads)". There must be at least one.
inline std::string describe_threads(const Capture& capture, const std::set<ThreadId>& ids) {
  if (ids.size() == 1) return describe_thread(capture, *ids.begin());
  std::string name = capture.threads[*ids.begin()].name;
  bool differs = false;
  for (const ThreadId id : ids) {
    const std::string& its = capture.threads[id].name;
    differs = differs || its != name;
    name.erase(std::ranges::mismatch(name, its).in1, name.end());
  }
  return name.empty() ? fmt::format("{} threads", ids.size())
                      : fmt::format("{}{} ({} threads)", name, differs ? "*" : "", ids.size());
}

}  // namespace frametap::inline reports
