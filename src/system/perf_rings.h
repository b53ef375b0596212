// A perf event for a process and all its descendants, and the kernel's rings of its records.
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <optional>
#include "base/file.h"

namespace frametap::inline system {

/// The major and the minor version of Linux.
std::pair<long, long> kernel_version();

/// For a software event whose records have their times on CLOCK_MONOTONIC.
perf_event_attr software_event(std::uint64_t config);

/// There is a ring for each CPU: the kernel offers no other kind for a whole tree of threads.
class PerfRings {
 public:
  /// `ring_bytes` is a power of two. Throws Error, with the reason, if this user may not have them.
  PerfRings(perf_event_attr attributes, pid_t pid, std::size_t ring_bytes);

  /// Sends the records of another event to the same rings. Returns its number, unless it is refused. The first has 0.
  std::optional<std::size_t> add(perf_event_attr attributes);
  void enable(std::size_t event, bool is_on);

  /// Calls `take` with each new record and its body, ring after ring. Records of losses are only counted.
  void drain(const std::function<void(const perf_event_header&, Bytes body)>& take);
  /// The records that the kernel has dropped since the last call.
  std::uint64_t take_lost() { return std::exchange(lost_, 0); }

  void watch(std::vector<pollfd>& descriptors) const;

 private:
  struct Ring {
    Descriptor event;
    std::shared_ptr<void> pages;
  };

  pid_t pid_;
  std::size_t page_bytes_;
  std::size_t data_bytes_;
  std::vector<Ring> rings_;
  std::vector<std::vector<Descriptor>> added_;
  std::vector<std::uint8_t> wrapped_;
  std::uint64_t lost_ = 0;
};

}  // namespace frametap::inline system
