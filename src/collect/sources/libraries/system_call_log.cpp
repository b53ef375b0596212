#include "collect/sources/libraries/system_call_log.h"

#include <sys/syscall.h>
#include <algorithm>

#include "wire/library_notes.h"

namespace frametap::inline collect {
namespace {

constexpr Nanoseconds system_calls_held_for = std::chrono::milliseconds(20);
constexpr std::size_t most_recorders = 1024, system_calls_per_block = 4096;

}  // namespace

void SystemCallLog::add_thread(const Thread& thread, ThreadId id, bool is_visible) {
  if (!is_visible) return;
  const auto pid = pids_[thread.process] = static_cast<pid_t>(thread.pid);
  Caller& caller = callers_[{pid, static_cast<pid_t>(thread.tid)}];
  target_.builder.write(caller.pending);
  caller.id = id;
}

void SystemCallLog::take(const Note& note) {
  const auto code = note.as<wire::RecorderCode>();
  if (!code) return;
  if (recorders_.size() == most_recorders) recorders_.erase(recorders_.begin());
  recorders_[code->end] = code->begin;
}

void SystemCallLog::poll(Nanoseconds now) {
  const std::size_t before = held_.size();
  calls_.drain(held_);
  target_.is_busy = target_.is_busy || held_.size() > before + 1000;
  if (const std::uint64_t lost = calls_.take_lost()) {
    target_.findings.add(diagnostics::system_calls_lost, "", lost);
    for (auto& [ids, caller] : callers_) caller.entered.reset();
  }
  if (now < next_settling_) return;
  next_settling_ = now + system_calls_held_for;
  settle_until(now - system_calls_held_for);
}

void SystemCallLog::settle_until(Nanoseconds time) {
  std::ranges::stable_sort(held_, {}, &SystemCalls::Event::monotonic);
  auto event = held_.begin();
  for (; event != held_.end() && target_.scale.from_monotonic(event->monotonic) < time; ++event) settle(*event);
  held_.erase(held_.begin(), event);
}

void SystemCallLog::settle(const SystemCalls::Event& event) {
  const std::pair ids(event.pid, event.tid);
  Caller& caller = callers_[ids];
  if (event.number == SYS_exit || event.number == SYS_exit_group)
    return target_.builder.write(caller.pending), void(callers_.erase(ids));
  if (!event.is_exit) return void(caller.entered = event);
  const std::optional<SystemCalls::Event> entered = std::exchange(caller.entered, std::nullopt);
  // The return from a signal handler leaves with no number.
  if (!entered || (entered->number != event.number && event.number >= 0)) return;
  if (const auto code = recorders_.upper_bound(entered->place);
      code != recorders_.end() && code->second <= entered->place)
    return;
  const Nanoseconds start = std::max(Nanoseconds{}, target_.scale.from_monotonic(entered->monotonic));
  const Nanoseconds duration = event.monotonic - entered->monotonic;
  if (!caller.id) caller.id = states_.id_of(event.pid, event.tid);
  if (!caller.id || !target_.window.contains(start, start + duration)) return;
  const auto [name, is_new] = names_.try_emplace(entered->number);
  if (is_new) name->second = target_.builder.define({name_of_system_call(entered->number), calls_of(Api::syscall)});
  caller.pending.thread = *caller.id;
  caller.pending.add(name->second, start, duration);
  target_.overhead.add_perf_system_call(caller.pending.thread);
  if (caller.pending.size() == system_calls_per_block) target_.builder.write(caller.pending);
}

void SystemCallLog::flush() {
  for (auto& [ids, caller] : callers_) target_.builder.write(caller.pending);
}

bool SystemCallLog::is_reading(ProcessId process) const {
  const auto found = pids_.find(process);
  // After an exec, the pid is another program's.
  return found != pids_.end() &&
         std::ranges::count(pids_, found->second, [](const auto& entry) { return entry.second; }) == 1 &&
         std::ranges::count(held_, found->second, &SystemCalls::Event::pid) > 0;
}

void SystemCallLog::forget(ProcessId process) {
  const auto gone = pids_.extract(process);
  if (gone.empty() || std::ranges::count(pids_, gone.mapped(), [](const auto& entry) { return entry.second; }) > 0)
    return;
  flush();
  callers_.erase(callers_.lower_bound({gone.mapped(), 0}), callers_.lower_bound({gone.mapped() + 1, 0}));
}

}  // namespace frametap::inline collect
