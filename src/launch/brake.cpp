#include "launch/brake.h"

#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <csignal>
#include "system/scheduler.h"

namespace frametap::inline launch {

/// Returns whether there were new ones, which may have started others before they stopped.
bool Brake::look_for_processes(bool stops_them) {
  const std::vector<RunningProcess> running = app_.processes();
  std::erase_if(processes_,
                [&](const auto& known) { return std::ranges::count(running, known.first, &RunningProcess::pid) == 0; });
  bool has_found = false;
  for (const RunningProcess& process : running) {
    const auto [entry, is_new] = processes_.try_emplace(process.pid, process.pid, SIGCONT);
    // One that could be left stopped is better left running.
    if (!entry->second.is_armed()) {
      processes_.erase(entry);
    } else if (is_new && stops_them && kill(process.pid, SIGSTOP) == 0) {
      has_found = true;
    }
  }
  threads_.clear();
  for (const auto& [pid, parting] : processes_) {
    for (const pid_t tid : threads_of(pid)) threads_.emplace_back(pid, tid);
  }
  return has_found;
}

void Brake::apply() {
  // A signal for a process goes to one of its threads, and the others run on while that waits for a CPU.
  for (const auto& [pid, tid] : threads_) syscall(SYS_tgkill, pid, tid, SIGSTOP);
  for (const auto& [pid, parting] : processes_) kill(pid, SIGSTOP);
  while (look_for_processes(true)) {
  }
}

void Brake::release(bool scatters, const std::function<void()>& just_before) {
  const auto wake = [&] {
    just_before();
    for (const auto& [pid, parting] : processes_) kill(pid, SIGCONT);
  };
  if (!scatters) return wake();
  const auto tids = [this] {
    std::vector<pid_t> all;
    for (const auto& [pid, tid] : threads_) all.push_back(tid);
    return all;
  };
  placement_.scatter(tids(), wake, [&] { return look_for_processes(false), tids(); });
}

}  // namespace frametap::inline launch
