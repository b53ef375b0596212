#include "collect/sources/calls/lifetimes.h"

#include <cerrno>
#include <csignal>

namespace frametap::inline collect {
namespace {

constexpr Nanoseconds grace = std::chrono::seconds(1);

}  // namespace

void Lifetimes::begin(const Thread& thread, bool is_visible) {
  Process& process = processes_[thread.process];
  process = {process.threads + 1, is_visible ? thread.pid : 0};
}

void Lifetimes::end(const Thread& thread, Nanoseconds time) {
  if (--processes_[thread.process].threads == 0) to_look_at_.emplace_back(time + grace, thread.process);
}

std::vector<ProcessId> Lifetimes::take_gone(Nanoseconds time) {
  std::vector<ProcessId> gone;
  for (; !to_look_at_.empty() && to_look_at_.front().first <= time; to_look_at_.pop_front()) {
    const auto process = processes_.find(to_look_at_.front().second);
    if (process == processes_.end() || process->second.threads > 0) continue;
    // It may have threads that have recorded nothing so far.
    if (process->second.pid > 0 && (kill(static_cast<pid_t>(process->second.pid), 0) == 0 || errno != ESRCH)) {
      to_look_at_.emplace_back(time + grace, process->first);
      continue;
    }
    gone.push_back(process->first);
    processes_.erase(process);
  }
  return gone;
}

}  // namespace frametap::inline collect
