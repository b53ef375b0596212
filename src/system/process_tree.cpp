#include "system/process_tree.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

std::multimap<pid_t, RunningProcess> processes_by_parent() {
  std::multimap<pid_t, RunningProcess> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const std::optional<std::int64_t> pid = parse_integer(entry->path().filename().string());
    if (!pid) continue;
    // "pid (name) state parent ...", where the name may hold anything.
    const std::string stat = read_small_file(entry->path() / "stat");
    const std::size_t name_begin = stat.find('(') + 1;
    const std::size_t name_end = stat.rfind(") ");
    if (name_begin == 0 || name_end == std::string::npos) continue;
    const std::vector<std::string> fields = split(std::string_view(stat).substr(name_end + 2), ' ');
    constexpr std::size_t thread_count = 17;
    // A process whose first thread has ended looks like a zombie while the others go on.
    if (fields.size() <= thread_count || (fields[0] == "Z" && fields[thread_count] == "1")) continue;
    processes.emplace(parse_integer(fields[1]).value_or(0),
                      RunningProcess{static_cast<pid_t>(*pid), stat.substr(name_begin, name_end - name_begin)});
  }
  return processes;
}

std::uint64_t signal_set(pid_t pid, std::string_view label) {
  const std::string status = read_small_file("/proc/" + std::to_string(pid) + "/status");
  const std::size_t field = status.find(label);
  return field != std::string::npos ? std::strtoull(&status[field + label.size()], nullptr, 16) : 0;
}

}  // namespace

std::vector<RunningProcess> descendants(const std::vector<RunningProcess>& left_out) {
  if (!has_children()) return {};
  const std::multimap<pid_t, RunningProcess> processes = processes_by_parent();
  std::vector<RunningProcess> found;
  const auto add_children = [&](pid_t parent) {
    for (auto [child, end] = processes.equal_range(parent); child != end; ++child) {
      const pid_t pid = child->second.pid;
      if (std::none_of(left_out.begin(), left_out.end(), [pid](const RunningProcess& p) { return p.pid == pid; })) {
        found.push_back(child->second);
      }
    }
  };
  add_children(getpid());
  for (std::size_t next = 0; next < found.size() && next < processes.size(); ++next) add_children(found[next].pid);
  return found;
}

std::vector<pid_t> ancestry(pid_t pid) {
  std::vector<pid_t> line;
  while (pid > 0 && std::ranges::count(line, pid) == 0) {
    const std::string status = read_small_file("/proc/" + std::to_string(pid) + "/status");
    const std::size_t field = status.find("\nPPid:");
    if (field == std::string::npos) break;
    line.push_back(std::exchange(pid, static_cast<pid_t>(std::strtol(&status[field + 6], nullptr, 10))));
  }
  return line;
}

bool ignores_signal(pid_t pid, int signal) { return (signal_set(pid, "\nSigIgn:") >> (signal - 1) & 1) != 0; }

std::uint64_t pending_signals(pid_t pid) { return signal_set(pid, "\nShdPnd:"); }

bool parent_is_shell() {
  std::error_code error;
  const std::string name =
      std::filesystem::read_symlink("/proc/" + std::to_string(getppid()) + "/exe", error).filename();
  const std::vector<std::string> shells = split("sh bash dash zsh ksh mksh fish csh tcsh busybox", ' ');
  return std::find(shells.begin(), shells.end(), name) != shells.end();
}

}  // namespace frametap::inline system
