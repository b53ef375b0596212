#include "system/placement.h"
#include <algorithm>
#include "base/file.h"

namespace frametap::inline system {
namespace {

cpu_set_t only(int cpu) {
  cpu_set_t set{};
  CPU_SET(cpu, &set);
  return set;
}

/// The id of the machine's newest.
std::string newest_thread() {
  const std::string load = read_small_file("/proc/loadavg");
  return load.substr(load.rfind(' ') + 1);
}

/// It does nothing if the thread has other CPUs than `from`, as when it has chosen its own.
bool change_cpus(pid_t thread, const cpu_set_t& from, const cpu_set_t& to) {
  cpu_set_t now{};
  return sched_getaffinity(thread, sizeof now, &now) == 0 && CPU_EQUAL(&now, &from) &&
         sched_setaffinity(thread, sizeof to, &to) == 0;
}

}  // namespace

Placement::Placement() {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed_)) cpus_.push_back(cpu);
  }
}

void Placement::scatter(const std::vector<pid_t>& threads, const std::function<void()>& wake,
                        const std::function<std::vector<pid_t>()>& list_threads) {
  if (cpus_.size() < 2) return wake();
  // With a CPU to itself, this thread gives the others theirs back within microseconds.
  change_cpus(0, allowed_, only(cpus_.front()));
  std::vector<std::pair<pid_t, int>> moved;
  for (const pid_t thread : threads) {
    const int cpu = cpus_[1 + random_() % (cpus_.size() - 1)];
    if (change_cpus(thread, allowed_, only(cpu))) moved.emplace_back(thread, cpu);
  }
  const std::string newest = newest_thread();
  wake();
  for (const auto& [thread, cpu] : moved) change_cpus(thread, only(cpu), allowed_);
  // A new thread has inherited its parent's one CPU.
  for (const pid_t thread : newest != newest_thread() ? list_threads() : threads) {
    if (std::ranges::count(threads, thread) > 0) continue;
    for (const auto& [parent, cpu] : moved) change_cpus(thread, only(cpu), allowed_);
  }
  change_cpus(0, only(cpus_.front()), allowed_);
}

}  // namespace frametap::inline system
