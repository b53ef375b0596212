#include "system/mappings.h"

#include <fmt/format.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fstream>

namespace frametap::inline system {

std::optional<std::vector<MappedRange>> read_mapped_ranges(std::int64_t pid) {
  std::ifstream file(fmt::format("/proc/{}/maps", pid));
  if (!file && errno == EACCES) return std::nullopt;
  std::vector<MappedRange> ranges;
  for (std::string line; std::getline(file, line);) {
    MappedRange& range = ranges.emplace_back();
    int path = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote these numbers.
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &range.begin, &range.end,
                range.permissions, &range.offset, &range.inode, &path);
    constexpr std::string_view deleted = " (deleted)";
    range.path = line.substr(path, line.size() - path - (line.ends_with(deleted) ? deleted.size() : 0));
  }
  return ranges;
}

}  // namespace frametap::inline system
