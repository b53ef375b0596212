// What a thread that is in an OS call is doing.
#pragma once

#include <cstdint>
#include <string_view>
#include "model/capture.h"

namespace frametap::inline analysis {

enum class OsWait {
  none,    ///< Work of the thread's own, such as mmap.
  timer,   ///< It sleeps until a time.
  lock,    ///< It waits for another thread or process.
  events,  ///< It waits for whatever comes first on some descriptors.
  io,
};

/// A blocking call of a library such as MPI waits as a lock does. It is `none` for what is no such call and no OS call.
OsWait wait_in(const Name& call);

}  // namespace frametap::inline analysis
