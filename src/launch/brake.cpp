#include "launch/brake.h"

#include <fcntl.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <csignal>
#include "system/scheduler.h"

namespace frametap::inline launch {
namespace {

/// When one end of a pipe closes, the kernel signals the owner of the other. Either end may be closed first.
std::optional<std::array<Descriptor, 2>> pipe_that_continues(pid_t pid) {
  std::array<int, 2> numbers{};
  if (pipe2(numbers.data(), O_CLOEXEC) != 0) return std::nullopt;
  std::array ends{Descriptor(numbers[0]), Descriptor(numbers[1])};
  for (const int end : numbers) {
    if (fcntl(end, F_SETSIG, SIGCONT) != 0 || fcntl(end, F_SETOWN, pid) != 0 || fcntl(end, F_SETFL, O_ASYNC) != 0)
      return std::nullopt;
  }
  return ends;
}

}  // namespace

/// Returns whether there were new ones, which may have started others before they stopped.
bool Brake::look_for_processes(bool stops_them) {
  const std::vector<RunningProcess> running = app_.processes();
  std::erase_if(processes_,
                [&](const auto& known) { return std::ranges::count(running, known.first, &RunningProcess::pid) == 0; });
  bool has_found = false;
  for (const RunningProcess& process : running) {
    // One that could be left stopped is better left running.
    if (auto ends = processes_.contains(process.pid) ? std::nullopt : pipe_that_continues(process.pid)) {
      processes_[process.pid] = std::move(*ends);
      has_found = (stops_them && kill(process.pid, SIGSTOP) == 0) || has_found;
    }
  }
  threads_.clear();
  for (const auto& [pid, ends] : processes_) {
    for (const pid_t tid : threads_of(pid)) threads_.emplace_back(pid, tid);
  }
  return has_found;
}

void Brake::apply() {
  // A signal for a process goes to one of its threads, and the others run on while that waits for a CPU.
  for (const auto& [pid, tid] : threads_) syscall(SYS_tgkill, pid, tid, SIGSTOP);
  for (const auto& [pid, ends] : processes_) kill(pid, SIGSTOP);
  while (look_for_processes(true)) {
  }
}

void Brake::release(bool scatters, const std::function<void()>& just_before) {
  const auto wake = [&] {
    just_before();
    for (const auto& [pid, ends] : processes_) kill(pid, SIGCONT);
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
