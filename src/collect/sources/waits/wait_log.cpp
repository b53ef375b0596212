#include "collect/sources/waits/wait_log.h"

#include <pthread.h>
#include <algorithm>
#include <cstddef>
#include <cstring>
#include "base/text.h"
#include "system/other_memory.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;
using WaitedKind = wire::Waitable::Kind;

/// A few notes are stored after the wake-up that they tell of, by a thread that may then lack a CPU.
constexpr Nanoseconds held_for = 30ms;
constexpr std::size_t most_held_notes = 200'000;
constexpr std::size_t most_unclaimed_starts = 10'000;

}  // namespace

void WaitLog::take(const Note& note) {
  if (const auto wake = note.as<wire::WakeNote>()) {
    const wire::Waitable object = wake->object;
    wakes_.push_back(
        {waitables_.key_of(note.track.thread, object), {note.track.pending.thread, note.time, object.flags}});
  } else if (const auto wait = note.as<wire::WaitNote>()) {
    take_wait(note, *wait);
  } else if (const auto pair = note.as<wire::SocketPair>()) {
    waitables_.add_socket_pair(pair->inodes[0], pair->inodes[1]);
  } else if (wire::NoteType{note.event.head.name()} == wire::FileUse::type) {
    take_file_use(note);
  }
  if (wakes_.size() + waits_.size() >= most_held_notes) settle_until(Nanoseconds::max());
}

void WaitLog::take_wait(const Note& note, const wire::WaitNote& wait) {
  if (!wire::is_known(wire::FunctionId{wait.function}) || wait.object.kind > WaitedKind::file) return;
  const Nanoseconds end = std::max(note.time, target_.past_time(wait.end));
  if (!target_.window.contains(note.time, end) || end - note.time < target_.run.os_threshold) return;
  const Thread& thread = note.track.thread;
  // A team of OpenMP's has no address, and no name.
  const Waitables::Awaited awaited = wire::is_of_library(wire::FunctionId{wait.function})
                                         ? Waitables::Awaited{.key = waitables_.key_of(thread, wait.object)}
                                         : waitables_.describe(thread, wait.object, wait.second);
  CaptureBuilder& builder = target_.builder;
  Wait row{{note.time, end - note.time, builder.name_of(wire::FunctionId{wait.function}), note.track.pending.thread}};
  row.object = awaited.name;
  row.woken = end;
  if (wire::is_outer(wire::FunctionId{wait.inside - 1}))
    row.inside = builder.name_of(wire::FunctionId{wait.inside - 1});
  // A wait for the GIL times out only to ask its holder for it.
  if ((wait.outcome == wire::WaitNote::Outcome::timed_out && !awaited.is_gil) ||
      awaited.key.kind == WaitedKind::timerfd)
    row.end = Wait::End::timer;

  const WaitedKind kind = awaited.key.kind;
  WakeMatcher::Sought sought{awaited.key};
  if (kind == WaitedKind::condition)
    sought.mutex = waitables_.key_of(thread, {wait.second, 0, WaitedKind::mutex, wait.object.flags});
  sought.is_lock = kind == WaitedKind::mutex || kind == WaitedKind::rwlock || awaited.is_gil ||
                   wait.object.has(wire::Waitable::as_lock);
  sought.is_lasting = wait.object.has(wire::Waitable::lasting);
  waits_.push_back({row, sought, wait.outcome == wire::WaitNote::Outcome::ready && row.end != Wait::End::timer,
                    static_cast<pid_t>(thread.pid), wait.object.number});
}

std::optional<Wait> WaitLog::unfinished_wait(const Thread& thread, ThreadId id, const wire::Whereabouts& place,
                                             Nanoseconds now) {
  const Nanoseconds start = target_.past_time(place.since);
  if (place.os_call - 1 >= wire::function_count || !place.awaited.is_in_memory() || start >= now) return std::nullopt;
  const Nanoseconds from = std::max({start, target_.window.begin(), 0ns});
  Wait wait{{from, now - from, target_.builder.name_of(wire::FunctionId{place.os_call - 1}), id}};
  wait.object = waitables_.describe(thread, place.awaited, 0).name;
  wait.woken = now;
  pthread_mutex_t mutex{};
  if (place.awaited.kind != WaitedKind::mutex || !read_other_memory(thread.pid, place.awaited.id, mutex)) return wait;
  if (const std::optional<ThreadId> holder = states_.id_of(static_cast<pid_t>(thread.pid), mutex.__data.__owner))
    wait.end = Wait::End::unlock, wait.waker = *holder;
  return wait;
}

void WaitLog::take_file_use(const Note& note) {
  wire::FileUse use{};
  const std::size_t length = note.event.head.value();
  if (length <= offsetof(wire::FileUse, path) || length > sizeof use || !target_.window.contains(note.time)) return;
  std::memcpy(&use, note.event.following.data(), length);
  if (use.function >= wire::function_count || use.duration >> 48 != 0 || use.bytes >= std::int64_t{1} << 48) return;
  const Nanoseconds duration = std::max(0ns, target_.scale.to_time(note.ticks + use.duration) - note.time);
  const NameId call = target_.builder.name_of(static_cast<wire::FunctionId>(use.function));
  target_.builder.add(CallObject{{note.time, duration, call, note.track.pending.thread},
                                 CallObject::Kind::file,
                                 target_.builder.object_name(text_of(use.path)),
                                 use.bytes >= 0 ? std::optional(use.bytes) : std::nullopt});
}

void WaitLog::write_start(WaitKey handle, ThreadId thread) {
  handle.kind = WaitedKind::thread;
  const auto start = starts_.extract(handle);
  if (start.empty() || start.mapped().thread == thread || !target_.window.contains(start.mapped().time)) return;
  const NameId call = target_.builder.object_name("pthread_create");
  const Nanoseconds time = start.mapped().time;
  target_.builder.add(Wait{{time, {}, call, thread}, Wait::End::start, no_name, start.mapped().thread, time});
}

void WaitLog::settle(const PendingWake& pending) {
  if (pending.key.kind == WaitedKind::own_thread) return write_start(pending.key, pending.wake.thread);
  if (pending.key.kind != WaitedKind::thread) return matcher_.add(pending.key, pending.wake);
  if (starts_.size() == most_unclaimed_starts) starts_.clear();
  starts_[pending.key] = pending.wake;
}

void WaitLog::settle(PendingWait& pending) {
  Wait& row = pending.row;
  const WaitedKind kind = pending.sought.key.kind;
  if (pending.is_ready && (kind == WaitedKind::thread || kind == WaitedKind::process)) {
    const std::optional<ThreadId> ended = kind == WaitedKind::thread ? states_.id_of_joined(pending.pid, pending.number)
                                                                     : states_.id_of(pending.number, pending.number);
    if (ended) row.end = Wait::End::signal, row.waker = *ended;
    if (ended && kind == WaitedKind::thread) write_start(pending.sought.key, *ended);
    // It is not known when a process began, so the path must not go back along it.
    row.has_missed_signals = kind == WaitedKind::process;
  } else if (pending.is_ready) {
    pending.sought.key = waitables_.wakers_of(pending.sought.key);
    // An eventfd is for waking threads, and a write to it may have passed the wrappers by.
    const bool is_outside = wire::Waitable{.kind = kind}.is_descriptor() && kind != WaitedKind::eventfd;
    if (!matcher_.match(pending.sought, row) && is_outside) row.end = Wait::End::outside;
  }
  target_.builder.add(row);
}

void WaitLog::settle_until(Nanoseconds time) {
  std::ranges::stable_sort(wakes_, {}, [](const PendingWake& each) { return each.wake.time; });
  std::ranges::stable_sort(waits_, {}, [](const PendingWait& each) { return each.row.span.end(); });
  auto wake = wakes_.begin();
  const auto settle_wakes = [&](Nanoseconds until) {
    for (; wake != wakes_.end() && wake->wake.time <= until; ++wake) settle(*wake);
  };
  auto wait = waits_.begin();
  for (; wait != waits_.end() && wait->row.span.end() <= time; ++wait) {
    settle_wakes(wait->row.span.end());
    settle(*wait);
  }
  settle_wakes(time);
  wakes_.erase(wakes_.begin(), wake);
  waits_.erase(waits_.begin(), wait);
}

void WaitLog::poll(Nanoseconds now) {
  if (now < next_settling_) return;
  next_settling_ = now + held_for;
  settle_until(now - held_for);
  if (now < next_cleaning_) return;
  next_cleaning_ = now + 1s;
  matcher_.forget_before(now - 5s);
}

void WaitLog::forget(ProcessId process) { waitables_.forget(process); }

}  // namespace frametap::inline collect
