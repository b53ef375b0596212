#include "system/parting_signal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace frametap::inline system {

/// When one end of a pipe closes, the kernel signals the owner of the other. Either end may be closed first.
PartingSignal::PartingSignal(pid_t target, int signal) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  pipe_ = {Descriptor(ends[0]), Descriptor(ends[1])};
  is_armed_ = std::ranges::all_of(ends, [&](int end) {
    return fcntl(end, F_SETSIG, signal) == 0 && fcntl(end, F_SETOWN, target) == 0 && fcntl(end, F_SETFL, O_ASYNC) == 0;
  });
}

PartingSignal::~PartingSignal() {
  for (const Descriptor& end : pipe_) fcntl(end.get(), F_SETFL, 0);
}

}  // namespace frametap::inline system
