#include "system/process_memory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/text.h"

namespace frametap {
namespace {

/// As in "1024 KiB".
std::int64_t parse_size(std::string_view text) {
  const std::vector<std::string> words = split(trim(text), ' ');
  const int shift = words.back() == "KiB" || words.back() == "kB" ? 10 : words.back() == "MiB" ? 20 : 0;
  return parse_integer(words.front()).value_or(0) << shift;
}

std::int64_t resident_pages(const std::string& folder) {
  const std::vector<std::string> fields = split(read_small_file(folder + "/statm"), ' ');
  return fields.size() > 1 ? parse_integer(fields[1]).value_or(0) : 0;
}

}  // namespace

std::optional<std::int64_t> resident_bytes(pid_t pid) {
  std::int64_t pages = resident_pages(fmt::format("/proc/{}", pid));
  // The first thread may have ended before the others.
  std::error_code error;
  if (pages == 0) {
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), error), end;
         pages == 0 && !error && task != end; task.increment(error))
      pages = resident_pages(task->path());
  }
  return pages > 0 ? std::optional(pages * sysconf(_SC_PAGESIZE)) : std::nullopt;
}

std::optional<std::int64_t> drm_bytes(const std::string& folder) {
  // Several descriptors may be one client, and a driver may give a region under both its old key and its new one.
  std::map<std::string, std::int64_t> regions;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder + "/fd", error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (!std::filesystem::read_symlink(entry->path(), ignored).native().starts_with("/dev/dri/")) continue;
    std::map<std::string, std::string> fields;
    for (const std::string& line :
         split(read_small_file(folder + "/fdinfo/" + entry->path().filename().native()), '\n')) {
      if (const std::size_t colon = line.find(':'); colon != std::string::npos)
        fields[line.substr(0, colon)] = line.substr(colon + 1);
    }
    const std::string client = fields["drm-pdev"] + fields["drm-client-id"] + fields["pdev"] + fields["pasid"];
    for (const auto& [key, value] : fields) {
      // amdgpu had keys of its own before Linux 5.19, such as "vram mem".
      if (key.ends_with(" mem") && !trim(value).empty()) regions[join({client, key}, " ")] = parse_size(value);
      for (const std::string_view prefix : {"drm-memory-", "drm-resident-"}) {
        if (key.starts_with(prefix) && !trim(value).empty())
          regions[client + ' ' + key.substr(prefix.size())] = parse_size(value);
      }
    }
  }
  std::optional<std::int64_t> total;
  for (const auto& [region, bytes] : regions) total = total.value_or(0) + bytes;
  return total;
}

}  // namespace frametap
