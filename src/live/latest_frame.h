// The latest frame whose GPU work is all known, as a tree for each device.
#pragma once

#include <optional>
#include <vector>

#include "live/recent.h"

namespace frametap::live {

struct Node {
  std::uint64_t label;  ///< 0 for the root.
  Nanoseconds duration;
  int depth;
};

struct DeviceFrame {
  QueueId device;
  std::optional<std::int64_t> frame;  ///< Nothing if the app has no frames, and this is its last submission.
  std::vector<Node> nodes;            ///< Each is followed by those inside it. The first is the root.
};

/// That of the frame marker, or else the one with the most frames among those that still have any. Null if there is
/// none.
const Stream* main_stream(const Process& process);

/// `stream` is null for a process that has none. Work that was issued before `after` is not looked at.
std::vector<DeviceFrame> latest_frame(const Process& process, const Stream* stream, Nanoseconds after);

}  // namespace frametap::live
