#include "collect/sources/scheduler/thread_states.h"
#include "model/diagnostics.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

// Each kind of look into /proc comes no more often than this, and takes at most a fiftieth of the collector's time.
constexpr Nanoseconds between_readings = 2ms;
constexpr Nanoseconds between_scans = 10ms;
constexpr Nanoseconds between_scans_with_switches = 100ms;
constexpr int rest_factor = 50;
/// Long enough for a dead thread's last records to have come in by every route.
constexpr Nanoseconds remembered_for = 200ms;

}  // namespace

ThreadStates::ThreadStates(Target& target, wire::StateSource source, std::optional<ContextSwitches> switches)
    : target_(target),
      is_on_(source != wire::StateSource::none),
      has_statistics_(has_scheduler_statistics()),
      switches_(std::move(switches)) {
  if (is_on_ && !has_statistics_) target_.findings.add(diagnostics::no_scheduler_statistics);
}

std::pair<ThreadStates::Key, ThreadId> ThreadStates::begin(const Thread& thread, bool has_foreign_ids) {
  if (!is_on_) return {0, target_.builder.add_thread(thread)};
  if (has_foreign_ids) {
    const ThreadId id = target_.builder.add_thread(thread);
    const Key key = -Key{index_of(id)} - 1;
    threads_[key] = {.id = id, .is_recorded = true};
    target_.findings.add(diagnostics::other_pid_namespace, thread.program);
    return {key, id};
  }
  const auto pid = static_cast<pid_t>(thread.pid);
  const bool is_same_program = processes_.contains(pid) && processes_[pid].process == thread.process;
  processes_[pid] = thread;
  Followed& followed = threads_[thread.tid];
  if (followed.id && !followed.is_recorded && is_same_program) {
    target_.builder.replace_thread(*followed.id, thread);
  } else {
    // After an exec, the same life goes on under a new id. Anything else is a new thread that has an old one's tid.
    // Its first call may have come at any time since the last round.
    if (followed.id && !followed.is_settled) advance(thread.tid, followed, followed.ended.value_or(last_round_), true);
    const bool has_run_exec = thread.tid == pid && followed.pid == pid;
    if (followed.id && !has_run_exec && !switches_) followed = {};
    if (!switches_) followed.ended.reset();
    followed.is_settled = false;
    followed.id = target_.builder.add_thread(thread);
  }
  followed.pid = pid;
  followed.is_recorded = true;
  return {thread.tid, *followed.id};
}

void ThreadStates::end(Key key, ThreadId id) {
  const auto found = threads_.find(key);
  // Perf's own record of the end is exact.
  if (found == threads_.end() || found->second.id != id || (switches_ && key > 0)) return;
  const Nanoseconds now = target_.now();
  if (const auto statistics = has_statistics_ && key > 0
                                  ? read_scheduler_statistics(found->second.pid, static_cast<pid_t>(key))
                                  : std::nullopt) {
    found->second.life.add_reading(now, *statistics);
  }
  found->second.ended = now;
}

std::optional<ThreadId> ThreadStates::id_of(pid_t pid, Key key) {
  const auto found = threads_.find(key);
  if (found == threads_.end() || found->second.pid != pid) return std::nullopt;
  Followed& thread = found->second;
  if (const auto process = processes_.find(pid); !thread.id && process != processes_.end())
    thread.id =
        target_.builder.add_thread({process->second.process, pid, key, thread.name, process->second.program, true});
  return thread.id;
}

std::optional<ThreadId> ThreadStates::id_of_joined(pid_t pid, Key key) {
  if (const auto process = processes_.find(pid); process != processes_.end() && key > 0)
    threads_.try_emplace(key, Followed{.pid = pid, .name = process->second.program, .ended = target_.now()});
  return id_of(pid, key);
}

void ThreadStates::take(const Note& note) {
  const auto mark = note.as<wire::ThreadMark>();
  if (!mark) return;
  const bool has_cpu_time = mark->cpu_time >= 0 && mark->cpu_time >> 56 == 0;
  add_mark(note.thread_key,
           {note.time,
            wire::is_known(wire::FunctionId{mark->entered - 1})
                ? target_.builder.name_of(wire::FunctionId{mark->entered - 1})
                : no_name,
            has_cpu_time ? std::optional(Nanoseconds(mark->cpu_time)) : std::nullopt, mark->has_slept != 0,
            static_cast<double>(mark->polling_share) / wire::ThreadMark::whole, mark->for_producer != 0});
}

void ThreadStates::add_mark(Key key, const ThreadLife::Mark& mark) {
  const auto found = threads_.find(key);
  if (found != threads_.end() && !found->second.is_settled) found->second.life.add_mark(mark);
}

void ThreadStates::rename(Key key, Followed& thread, const std::string& name) {
  if (name.empty() || name == thread.name) return;
  thread.name = name;
  const auto process = processes_.find(thread.pid);
  if (!thread.id || thread.is_recorded || process == processes_.end()) return;
  target_.builder.replace_thread(*thread.id,
                                 {process->second.process, thread.pid, key, name, process->second.program, true});
}

void ThreadStates::take_switches(Nanoseconds monotonic) {
  if (!switches_) return;
  using Kind = ContextSwitches::Event::Kind;
  for (const ContextSwitches::Event& event : switches_->take_until(monotonic)) {
    const Nanoseconds time = target_.scale.from_monotonic(event.time);
    Followed& thread = threads_[event.tid];
    if (event.kind == Kind::born && thread.ended) {
      if (!thread.is_settled) advance(event.tid, thread, *thread.ended, true);
      thread = {};
    }
    if (thread.ended) continue;
    thread.pid = event.pid;
    if (event.kind == Kind::born && threads_.contains(event.parent_tid)) thread.name = threads_[event.parent_tid].name;
    if (event.kind == Kind::named) rename(event.tid, thread, event.name);
    if (event.kind == Kind::ended) thread.ended = time;
    if (Rasterizers::has_such_a_name(thread.name) && event.kind != Kind::born)
      target_.rasterizers.add_switch(event.pid, event.tid, time, event.kind != Kind::blocked && !thread.ended);
    if (event.kind == Kind::running && thread.id && target_.window.contains(time))
      target_.overhead.add_perf_switch(*thread.id);
    if (event.kind == Kind::running) thread.life.add_switch(time, ThreadLife::State::running);
    if (event.kind == Kind::blocked) thread.life.add_switch(time, ThreadLife::State::blocked);
    if (event.kind == Kind::born || event.kind == Kind::preempted)
      thread.life.add_switch(time, ThreadLife::State::preempted);
  }
  target_.rasterizers.set_known_until(target_.scale.from_monotonic(monotonic));
  if (const std::uint64_t lost = switches_->take_lost())
    target_.findings.add(diagnostics::context_switches_lost, "", lost);
}

void ThreadStates::discover_threads() {
  const bool rereads_names = ++scans_ % 8 == 0;
  for (auto process = processes_.begin(); process != processes_.end();) {
    const pid_t pid = process->first;
    const std::vector<pid_t> tids = threads_of(pid);
    for (const pid_t tid : switches_ ? std::vector<pid_t>() : tids) {
      Followed& thread = threads_[tid];
      if (thread.pid == 0) thread.pid = pid;
      // A zombie stays listed, and must not be taken for a new thread.
      if (thread.is_settled) thread.ended = target_.now();
      if (!thread.id || thread.name.empty() || rereads_names) rename(tid, thread, thread_name(pid, tid));
    }
    const bool is_followed = threads_.contains(pid) && threads_[pid].pid == pid;
    process = tids.empty() && !is_followed ? processes_.erase(process) : std::next(process);
  }
}

void ThreadStates::read_statistics(bool of_all) {
  if (!switches_) target_.rasterizers.set_known_until(target_.now());
  for (auto& [key, thread] : threads_) {
    const bool rasterizes = !switches_ && Rasterizers::has_such_a_name(thread.name);
    if (!has_statistics_ || key < 0 || thread.ended || !(of_all || thread.life.is_marked() || rasterizes)) continue;
    const Nanoseconds now = target_.now();
    if (const auto statistics = read_scheduler_statistics(thread.pid, static_cast<pid_t>(key))) {
      thread.life.add_reading(now, *statistics);
      if (rasterizes)
        target_.rasterizers.add_reading(thread.pid, static_cast<pid_t>(key), now,
                                        statistics->running + statistics->runnable);
    } else if (!switches_ && !thread.is_recorded) {
      thread.ended = now;
    }
  }
}

void ThreadStates::advance(Key key, Followed& thread, Nanoseconds now, bool is_last) {
  settled_.clear();
  thread.life.advance(now, is_last, settled_);
  for (const StateSpan& whole : settled_) {
    StateSpan span = clipped(whole, target_.window.begin(), target_.window.end());
    if (span.duration == 0ns || (!thread.id && !id_of(thread.pid, key))) continue;
    span.thread = *thread.id;
    target_.builder.add(span);
    target_.overhead.add_wait_for_cpu(span.thread, span.runnable);
  }
}

void ThreadStates::catch_up(Nanoseconds time) {
  for (auto& [key, thread] : threads_) {
    if (is_on_ && !thread.is_settled) advance(key, thread, std::min(time, thread.ended.value_or(time)), true);
  }
}

void ThreadStates::update(bool is_last) {
  if (!is_on_) return;
  const Nanoseconds start = target_.now();
  const bool scans = is_last || start >= next_scan_;
  if (scans || start >= next_reading_) {
    const Nanoseconds cpu_time = own_cpu_time();
    if (scans) discover_threads();
    read_statistics(scans);
    const Nanoseconds rest = (own_cpu_time() - cpu_time) * rest_factor;
    if (scans) next_scan_ = start + std::max(switches_ ? between_scans_with_switches : between_scans, rest);
    next_reading_ = start + std::max(between_readings, scans ? 0ns : rest);
  }

  const Nanoseconds monotonic(wire::read_monotonic());
  take_switches(monotonic);
  const Nanoseconds now = target_.scale.from_monotonic(monotonic);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Followed& thread = entry->second;
    // A thread's last marks, or its first, may be in the next snapshot.
    const bool is_over = thread.ended && (is_last || now - *thread.ended > remembered_for / 2);
    if (!thread.is_settled) advance(entry->first, thread, thread.ended.value_or(now), is_last || is_over);
    thread.is_settled = is_over || thread.is_settled;
    const bool is_forgotten = is_over && now - *thread.ended > remembered_for;
    if (is_forgotten && !is_last) target_.rasterizers.forget(thread.pid, static_cast<pid_t>(entry->first));
    entry = is_forgotten ? threads_.erase(entry) : std::next(entry);
  }
}

}  // namespace frametap::inline collect
