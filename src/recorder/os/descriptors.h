// What the app's descriptors stand for, and the time that it spends on each file.
#pragma once

#include "wire/functions.h"
#include "wire/waits.h"

namespace frametap::recorder {

/// Its kind is `none` if it is not open. The answer is remembered for some milliseconds, or until the descriptor is
/// closed through a wrapper.
wire::Waitable describe_descriptor(int descriptor, wire::Ticks time);
/// It is about to be closed.
void forget_descriptor(int descriptor);

void note_socket_pair(const int* descriptors, wire::Ticks time);

/// A thread's calls on one file add up, and are stored each time that they have taken long enough to matter.
void count_file_use(wire::FunctionId function, wire::Waitable file, wire::Ticks start, wire::Ticks end,
                    std::int64_t bytes);
/// For a call that takes a path. It is stored only if it was slow.
void note_path_use(wire::FunctionId function, const char* path, wire::Ticks start, wire::Ticks end);

}  // namespace frametap::recorder
