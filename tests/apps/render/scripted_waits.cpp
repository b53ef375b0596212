// The ways in which the scripted driver makes an app wait.
#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "scripted_gpu.h"

namespace scripted {
namespace {

const std::string_view late_wait = text_setting("GPU_LATE_WAIT", "");
const auto thread_time_of_swap = static_cast<Time>(setting("GPU_THREAD_SWAP") * 1000);
const auto thread_time_of_draw = static_cast<Time>(setting("GPU_THREAD_DRAW") * 1000);
const bool has_thread = thread_time_of_swap != 0;

thread_local Time owed_wait = 0;
thread_local Time thread_idle = 0;
thread_local Time last_swap_done = 0;
std::atomic<long> stalls = 0;

}  // namespace

void wait_until(Time time) {
  static const bool spins = setting("GPU_SPIN") != 0;
  static const bool yields = setting("GPU_YIELD") != 0;
  for (Time left = time - now(); left > 0; left = time - now()) {
    const timespec length{left / 1'000'000'000, left % 1'000'000'000};
    if (yields) {
      sched_yield();
    } else if (!spins) {
      ppoll(nullptr, 0, &length, nullptr);
    }
  }
}

void begin_command(Command command) {
  if (owed_wait != 0 && (late_wait == "any" || command == Command::work)) wait_until(std::exchange(owed_wait, 0));
  static const auto round_trip = static_cast<Time>(setting("GPU_ROUND_TRIP") * 1000);
  if (command == Command::question && round_trip != 0) {
    for (const Time end = now() + round_trip; now() < end;) {
    }
  }
  if (!has_thread) return;
  if (command == Command::work) thread_idle = std::max(thread_idle, now()) + thread_time_of_draw;
  if (command != Command::question || thread_idle <= now()) return;
  ++stalls;
  wait_until(thread_idle);
}

void wait_for_swap(Time time) {
  if (has_thread) {
    thread_idle = std::max(std::max(thread_idle, now()) + thread_time_of_swap, time);
    wait_until(std::exchange(last_swap_done, thread_idle));
  } else {
    wait_until(late_wait.empty() ? time : std::exchange(owed_wait, time));
  }
}

}  // namespace scripted

extern "C" long gpu_stall_count() { return scripted::stalls; }
