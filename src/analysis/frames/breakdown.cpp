#include "analysis/frames/breakdown.h"

#include <algorithm>

#include "analysis/calls/os_waits.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

Breakdown::Share* share_for(OsWait wait, Breakdown& parts) {
  if (wait == OsWait::timer) return &parts.timer;
  if (wait == OsWait::lock) return &parts.lock;
  if (wait == OsWait::events) return &parts.events;
  return wait == OsWait::io ? &parts.io : nullptr;
}

}  // namespace

void Breakdown::Share::add(NameId name, Nanoseconds amount) {
  time += amount;
  if (amount <= in_call) return;
  call = name;
  in_call = amount;
}

Breakdown break_down(const Capture& capture, const FrameProfile& typical, const FrameProfile& timed) {
  Breakdown parts{typical.each(typical.time)};

  // Drivers hold an app back in any call, such as the first draw of a frame. Their ioctls are mostly work.
  std::map<NameId, Nanoseconds> waits_inside;
  Nanoseconds all_waits_inside{};
  for (const auto& [calls, amount] : typical.inner) {
    const Name& os_call = capture.names[calls.second];
    if (!is_driver_call(capture.names[calls.first].category)) continue;
    const OsWait wait = wait_in(os_call);
    const bool is_long_ioctl = os_call.text == "ioctl" && amount.time > 200us * static_cast<std::int64_t>(amount.count);
    if (wait == OsWait::none || (wait == OsWait::io && !is_long_ioctl)) {
      if (capture.names[calls.first].traits.blocking) parts.in_kernel += typical.each(amount.time);
      continue;
    }
    waits_inside[calls.first] += typical.each(amount.time);
    all_waits_inside += typical.each(amount.time);
    if (wait == OsWait::events) parts.on_socket += typical.each(amount.time);
  }

  std::map<std::string_view, Nanoseconds> woken;
  for (const auto& [id, amount] : typical.parts) {
    if (capture.names[id].category == category::wake_up) woken[capture.names[id].text] = typical.each(amount.time);
  }

  Nanoseconds asleep_between_polls{};
  std::map<NameId, Nanoseconds> for_producer;
  for (const auto& [id, states] : typical.for_producer) {
    parts.producer.add(id, for_producer[id] = typical.each(states.time));
    asleep_between_polls += typical.each(std::clamp(states.time - typical.of(id).time, 0ns, states.blocked));
  }

  Nanoseconds idle_by_states{};
  Nanoseconds stateless_waits{};           // In calls that do not block by design, and were too short to have states.
  Nanoseconds stateless_blocking_calls{};  // A driver may block in a call that was told not to wait.
  for (const auto& [id, amount] : typical.parts) {
    const Name& name = capture.names[id];
    const Nanoseconds time = std::max(0ns, typical.each(amount.time) - for_producer[id]);
    const auto states = typical.states_in.find(id);
    const Nanoseconds with_states = states != typical.states_in.end() ? typical.each(states->second.time) : 0ns;
    const Nanoseconds waited = std::min(time, typical.each(typical.waited_in(id)));
    if (wait_in(name) != OsWait::none || is_os_call(name.category)) {
      const OsWait wait = wait_in(name);
      // An OS call has states of its own where it waited for a page flip, as a swap does elsewhere.
      const Nanoseconds for_flip = std::min(time, with_states);
      parts.graphics_wait.add(id, for_flip);
      parts.for_flip += for_flip;
      idle_by_states += waited;
      const Nanoseconds until_woken = std::min(time - for_flip, woken[name.text]);
      if (Breakdown::Share* share = share_for(wait, parts)) share->add(id, time - for_flip - until_woken);
      (wait == OsWait::timer ? parts.lock : parts.events).add(id, until_woken);
    } else if (is_driver_call(name.category) && name.traits.blocking) {
      parts.graphics_wait.add(id, time);
      idle_by_states += waited;
      stateless_blocking_calls += std::max(0ns, time - with_states);
    } else if (is_driver_call(name.category)) {
      const Nanoseconds wait = std::clamp(waits_inside[id], waited, time);
      parts.graphics_wait.add(id, wait);
      parts.graphics_work.add(id, time - wait);
      idle_by_states += wait;
      stateless_waits += std::max(0ns, wait - with_states);
    }
  }
  parts.timer.time -= std::min(parts.timer.time, asleep_between_polls);
  parts.timer.in_call = std::min(parts.timer.in_call, parts.timer.time);

  const Nanoseconds os_waits = parts.timer.time + parts.lock.time + parts.events.time + parts.io.time;
  parts.has_states = typical.with_states > typical.time / 2;
  parts.graphics_idle = std::min(all_waits_inside, parts.graphics_wait.time);
  if (parts.has_states) {
    parts.runnable = typical.each(typical.runnable);
    const Nanoseconds elsewhere = std::max(0ns, typical.each(typical.blocked_elsewhere) - os_waits - stateless_waits);
    const Nanoseconds unmarked = std::min(stateless_blocking_calls, elsewhere);
    parts.blocked = elsewhere - unmarked;
    parts.graphics_idle = std::min(idle_by_states + unmarked, parts.graphics_wait.time);
  }
  parts.in_kernel = std::min(parts.in_kernel, parts.graphics_wait.time - parts.graphics_idle);
  parts.work = std::max(0ns, parts.frame - parts.graphics_wait.time - os_waits - parts.producer.time - parts.blocked);

  Nanoseconds most{};
  for (const auto& [thread, its] : typical.others) {
    const double waits_a_frame = static_cast<double>(its.waits.count) / static_cast<double>(typical.frames);
    parts.has_pacing_thread =
        parts.has_pacing_thread || (waits_a_frame > 0.75 && waits_a_frame < 1.3 && its.waits.time > typical.time / 2);
    if (its.for_producer > typical.time / 2) parts.thread_for_producer = thread;
    if (its.busy > most) parts.busiest_other = thread;
    most = std::max(most, its.busy);
  }
  parts.busiest_other_busy = typical.each(typical.busiest_other);
  // If only odd frames were timed, such as the quick ones that fill a queue, they say nothing of the others.
  if (timed.time > 0ns && timed.each(timed.time) >= parts.frame / 4) {
    parts.gpu = {in_proportion(parts.frame, timed.gpu_busy, timed.time),
                 in_proportion(parts.frame, timed.gpu_certain, timed.time)};
  }
  return parts;
}

}  // namespace frametap::inline analysis
