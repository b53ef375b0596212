#include "system/process_memory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "base/file.h"
#include "base/text.h"
#include "system/drm_clients.h"
#include "system/scheduler.h"

namespace frametap::inline system {
namespace {

/// As in "1024 KiB".
std::int64_t parse_size(std::string_view text) {
  const std::vector<std::string> words = split(trim(text), ' ');
  const int shift = words.back() == "KiB" || words.back() == "kB" ? 10 : words.back() == "MiB" ? 20 : 0;
  return parse_integer(words.front()).value_or(0) << shift;
}

std::int64_t size_in(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at != std::string::npos ? std::strtoll(&text[at + label.size()], nullptr, 10) << 10 : 0;
}

/// A file of the process that has `label`, or nothing. Once its first thread has ended, only the others' files do.
std::string file_with(std::string_view label, pid_t pid, const char* name) {
  std::string text = read_small_file(fmt::format("/proc/{}/{}", pid, name));
  if (size_in(text, label) > 0) return text;
  for (const pid_t tid : threads_of(pid)) {
    text = read_small_file(fmt::format("/proc/{}/task/{}/{}", pid, tid, name));
    if (size_in(text, label) > 0) return text;
  }
  return "";
}

}  // namespace

std::optional<ResidentSize> resident_size(pid_t pid) {
  const std::string status = file_with("\nVmRSS:", pid, "status");
  if (status.empty()) return std::nullopt;
  return ResidentSize{size_in(status, "\nVmRSS:"), size_in(status, "\nVmHWM:")};
}

std::optional<std::int64_t> resident_bytes(pid_t pid) {
  const std::optional<ResidentSize> size = resident_size(pid);
  return size ? std::optional(size->now) : std::nullopt;
}

std::optional<std::int64_t> proportional_bytes(pid_t pid) {
  const std::string sums = file_with("\nPss:", pid, "smaps_rollup");
  return sums.empty() ? std::nullopt : std::optional(size_in(sums, "\nPss:"));
}

std::int64_t available_memory() { return size_in(read_small_file("/proc/meminfo"), "MemAvailable:"); }

std::optional<std::int64_t> drm_bytes(const std::string& folder) {
  // Several descriptors may be one client, and a driver may give a region under both its old key and its new one.
  std::map<std::string, std::int64_t> regions;
  for (const std::string& file : drm_fdinfo_files(folder)) {
    std::map<std::string, std::string> fields = read_fdinfo(file);
    const std::string client = fields["drm-pdev"] + fields["drm-client-id"] + fields["pdev"] + fields["pasid"];
    for (const auto& [key, value] : fields) {
      // amdgpu had keys of its own before Linux 5.19, such as "vram mem".
      if (key.ends_with(" mem") && !value.empty()) regions[join({client, key}, " ")] = parse_size(value);
      for (const std::string_view prefix : {"drm-memory-", "drm-resident-"}) {
        if (key.starts_with(prefix) && !value.empty())
          regions[client + ' ' + key.substr(prefix.size())] = parse_size(value);
      }
    }
  }
  std::optional<std::int64_t> total;
  for (const auto& [region, bytes] : regions) total = total.value_or(0) + bytes;
  return total;
}

}  // namespace frametap::inline system
