// What the kernel says of a process's memory.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace frametap::inline system {

/// Nothing if the process has ended.
std::optional<std::int64_t> resident_bytes(pid_t pid);

struct ResidentSize {
  std::int64_t now;
  std::int64_t peak;
};
/// The same, with the most that it has had.
std::optional<ResidentSize> resident_size(pid_t pid);

/// With each page divided among the processes that share it. The kernel has to look at every page for this.
std::optional<std::int64_t> proportional_bytes(pid_t pid);

/// The GPU memory that its DRM clients hold, from the fdinfo in `folder`, such as /proc/1234. Nothing if it has no
/// client whose driver tells.
std::optional<std::int64_t> drm_bytes(const std::string& folder);

/// What the machine can give to programs without swapping.
std::int64_t available_memory();

}  // namespace frametap::inline system
