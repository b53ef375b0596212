// How reports speak of the devices and the threads whose work they keep apart.
#pragma once

#include <fmt/format.h>

#include <string>

#include "model/capture.h"

namespace frametap::inline reports {

/// With the number that --device takes.
inline std::string describe_device(const Capture& capture, QueueId id) {
  return fmt::format("device {}: {}", index_of(id), capture.queues[id].name);
}

inline std::string describe_thread(const Capture& capture, ThreadId id) {
  return fmt::format("{} ({})", capture.threads[id].name, capture.threads[id].tid);
}

}  // namespace frametap::inline reports
