#include "system/scheduler.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {

std::optional<SchedulerStatistics> read_scheduler_statistics(pid_t pid, pid_t tid) {
  const std::vector<std::string> fields =
      split(read_small_file(fmt::format("/proc/{}/task/{}/schedstat", pid, tid)), ' ');
  if (fields.size() < 2) return std::nullopt;
  return SchedulerStatistics{Nanoseconds(parse_integer(fields[0]).value_or(0)),
                             Nanoseconds(parse_integer(fields[1]).value_or(0))};
}

bool has_scheduler_statistics() {
  // Old kernels give zeros while the statistics are switched off, which a thread that runs cannot have.
  const std::string own = read_small_file("/proc/thread-self/schedstat");
  return own_pid_namespace() != 0 && !own.empty() && own != "0 0 0";
}

Nanoseconds own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> tids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto tid = parse_integer(entry->path().filename().native())) tids.push_back(static_cast<pid_t>(*tid));
  }
  return tids;
}

std::string thread_name(pid_t pid, pid_t tid) {
  return read_small_file(fmt::format("/proc/{}/task/{}/comm", pid, tid));
}

char thread_state(pid_t pid, pid_t tid) {
  const std::string stat = read_small_file(fmt::format("/proc/{}/task/{}/stat", pid, tid));
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos ? stat[name_end + 2] : '\0';
}

std::uint64_t own_pid_namespace() {
  std::error_code ignored;
  struct stat status {};
  const bool is_own = std::filesystem::read_symlink("/proc/self", ignored) == std::to_string(getpid());
  return is_own && stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

}  // namespace frametap::inline system
