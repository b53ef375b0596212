// How reports speak of the devices whose work they keep apart.
#pragma once

#include <fmt/format.h>

#include <string>

#include "model/capture.h"

namespace frametap::inline reports {

/// With the number that --device takes.
inline std::string describe_device(const Capture& capture, QueueId id) {
  return fmt::format("device {}: {}", index_of(id), capture.queues[id].name);
}

}  // namespace frametap::inline reports
