// Fetches the shared memory from the collector, by the routes of wire/channel.h.
#pragma once

#include "wire/shared_memory.h"

namespace frametap::recorder {

/// Maps the memory that `channel` names and keeps no descriptor. Null if that recording is over or out of reach.
wire::Counters* map_shared_memory(const char* channel);

/// Whether a program started from here could map it.
bool collector_is_in_reach(const char* channel);

/// Whether the channel is well formed, and is not that of the recording that this process has joined.
bool is_another_recording(const char* channel);

}  // namespace frametap::recorder
