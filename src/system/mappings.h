// The lines of /proc/PID/maps.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace frametap::inline system {

struct MappedRange {
  std::uint64_t begin = 0, end = 0, offset = 0, inode = 0;
  char permissions[5] = {};  ///< Such as r-xp.
  std::string path;
};

/// In order. The list is empty if the process has ended. Nothing if this user may not read it.
std::optional<std::vector<MappedRange>> read_mapped_ranges(std::int64_t pid);

}  // namespace frametap::inline system
