// What a thread that is in an OS call is doing.
#pragma once

#include <string_view>

namespace frametap::inline analysis {

enum class OsWait {
  none,    ///< Work of the thread's own, such as mmap.
  timer,   ///< It sleeps until a time.
  lock,    ///< It waits for another thread or process.
  events,  ///< It waits for whatever comes first on some descriptors.
  io,
};

OsWait wait_in(std::string_view function);

}  // namespace frametap::inline analysis
