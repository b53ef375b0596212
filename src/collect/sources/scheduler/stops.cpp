#include "collect/sources/scheduler/stops.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "system/scheduler.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds between_stop_looks = 10ms;
/// A tracer such as strace stops a thread all the time, but never for this long.
constexpr Nanoseconds shortest_stop = 20ms;
constexpr Nanoseconds shortest_own_stop = 50ms;
constexpr std::size_t most_recent = 16;

std::atomic<bool> was_continued;

/// For how long the thread has run or waited for a CPU.
Nanoseconds activity_of(pid_t pid, pid_t tid) {
  const SchedulerStatistics statistics = read_scheduler_statistics(pid, tid).value_or(SchedulerStatistics{});
  return statistics.running + statistics.runnable;
}

}  // namespace

Stops::Stops() {
  struct sigaction action {};
  action.sa_handler = [](int) { was_continued = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGCONT, &action, nullptr);
}

void Stops::Process::end_stop() {
  if (const std::optional<Stop> stop = std::exchange(current, {}); stop && stop->length() >= shortest_stop)
    recent.push_back(*stop);
}

void Stops::follow(pid_t pid, pid_t tid, Nanoseconds time) {
  Process& process = processes_[pid];
  process.tid = tid;
  process.last_frame = time;
  // Then it has run meanwhile: only frametap was stopped, or a tracer let it go on between two looks.
  const auto has_frame = [time](const Stop& stop) {
    return time > stop.begin + stop.length() / 4 && time < stop.end - stop.length() / 4;
  };
  if (process.current && time > process.current->begin + between_stop_looks &&
      time < process.current->end - between_stop_looks)
    process.current->begin = time;
  if (process.recent.size() > process.taken && has_frame(process.recent.back())) process.recent.pop_back();
}

/// Ctrl-Z and a paused container stop frametap with the app, so nobody sees the app's state.
void Stops::look_at_self(Nanoseconds now) {
  const Nanoseconds before = std::exchange(last_look_, now);
  const bool may_have_stopped = was_continued.exchange(false) || sleep_ >= shortest_own_stop;
  if (!may_have_stopped && now - own_reading_ < 100ms) return;
  own_reading_ = now;
  const Nanoseconds own = activity_of(getpid(), gettid());
  const Nanoseconds active = own - std::exchange(own_activity_, own);
  if (!may_have_stopped || now - before - active < std::max(shortest_own_stop, active)) return;
  for (auto& [pid, process] : processes_) {
    // In a long frame there is no other sign. A stop wakes even a sleeping thread, and then lets it do nothing.
    if (process.last_look > process.last_frame && !process.current) {
      const Nanoseconds meanwhile = activity_of(pid, process.tid) - process.activity;
      if (meanwhile == 0ns || meanwhile > (now - before) / 2) continue;
    }
    process.current = {pid, process.current ? process.current->begin : before, now};
    process.end_stop();
  }
}

void Stops::look(Nanoseconds now) {
  look_at_self(now);
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    auto& [pid, process] = *entry;
    const bool is_due = process.current || now - std::max(process.last_frame, process.last_look) >= between_stop_looks;
    const char state = is_due ? thread_state(pid, process.tid) : 'R';
    if (is_due) process.last_look = now, process.activity = activity_of(pid, process.tid);
    if (state == 'T' || state == 't') {
      process.current = {pid, process.current ? process.current->begin : now - between_stop_looks / 2, now};
    } else {
      process.end_stop();
    }
    const bool is_forgotten = state == '\0' && (process.recent.empty() || now - process.recent.back().end > 1s);
    entry = is_forgotten ? processes_.erase(entry) : std::next(entry);
  }
}

std::vector<Stop> Stops::take_ended(bool is_last) {
  std::vector<Stop> ended;
  for (auto& [pid, process] : processes_) {
    if (is_last) process.end_stop();
    while (process.taken < process.recent.size()) ended.push_back(process.recent[process.taken++]);
    for (; process.recent.size() > most_recent; --process.taken) process.recent.erase(process.recent.begin());
  }
  return ended;
}

bool Stops::interrupt(pid_t pid, Nanoseconds start, Nanoseconds end) const {
  const auto process = end - start > shortest_stop / 2 ? processes_.find(pid) : processes_.end();
  return process != processes_.end() && std::ranges::any_of(process->second.recent, [&](const Stop& stop) {
           return stop.between(start, end) > stop.length() / 2;
         });
}

bool Stops::is_stopped(pid_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() && process->second.current.value_or(Stop{}).length() >= shortest_stop;
}

}  // namespace frametap::inline collect
