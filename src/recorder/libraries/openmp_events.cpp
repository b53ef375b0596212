#include "recorder/libraries/openmp_events.h"

#include "recorder/annotations/ranges.h"
#include "recorder/libraries/call.h"
#include "recorder/os/os_call.h"
#include "recorder/os/wakes.h"

namespace frametap::recorder {

constinit thread_local Word omp_team = 0;

namespace {

struct OmpThread {
  OmpEvent waits_in = OmpEvent::none;
  OpenCall wait;
  wire::Ticks idle_since = 0;  ///< 0 unless it is a worker between two regions.
};
constinit thread_local OmpThread omp_thread;

/// The team's threads wait for each other at the first, and its workers for their master at the second.
wire::Waitable barrier_of(Word team) { return {team, 0, wire::Waitable::Kind::barrier, wire::Waitable::for_all}; }
wire::Waitable start_of(Word team) { return barrier_of(team + 1); }

void note_arrival(wire::Waitable at, wire::Ticks time) {
  if (tracing_os_calls()) note_wake(at, time);
}

void note_omp_wait(wire::Waitable object, wire::FunctionId function, wire::Ticks start, wire::Ticks end) {
  object.flags |= wire::Waitable::lasting;
  if (tracing_os_calls() && end - start >= recording.settings.os_threshold)
    store_note(start, wire::WaitNote{.object = object, .end = end, .function = static_cast<std::uint32_t>(function)});
}

}  // namespace

Token name_of(OmpEvent event) {
  // The first stands for a worker's time between two regions.
  constexpr const char* names[] = {"Idle",      "Barrier",         "Task wait",     "Critical wait", "Ordered wait",
                                   "Lock wait", "Parallel region", "Implicit task", "Task"};
  static constinit std::atomic<Token> known[std::size(names)]{};
  std::atomic<Token>& name = known[static_cast<std::size_t>(event)];
  if (name.load(std::memory_order_relaxed) == 0)
    name = library_name(event >= OmpEvent::region ? wire::Annotation::openmp_range : wire::Annotation::openmp,
                        names[static_cast<std::size_t>(event)]);
  return name.load(std::memory_order_relaxed);
}

wire::Ticks begin_region(Word region) {
  const wire::Ticks time = begin_range(name_of(OmpEvent::region));
  note_arrival(start_of(region), time);
  return time;
}

wire::Ticks begin_share(Word region, bool is_master) {
  const wire::Ticks time = now();
  omp_team = region;
  if (const wire::Ticks since = std::exchange(omp_thread.idle_since, 0); since != 0 && !is_master)
    note_omp_wait(start_of(region),
                  wire::library_function(wire::Library::openmp, name_of(OmpEvent::none) & token::place), since, time);
  return time;
}

void become_idle(wire::Ticks time) { omp_thread.idle_since = time; }

void begin_omp_wait(OmpEvent event) {
  abandon_omp_wait();
  if (event == OmpEvent::barrier) note_arrival(barrier_of(omp_team), now());
  omp_thread.waits_in = event;
  omp_thread.wait.begin(wire::Library::openmp, name_of(event), above_all_frames);
}

wire::Ticks end_omp_wait() {
  const OmpEvent event = std::exchange(omp_thread.waits_in, OmpEvent::none);
  if (event == OmpEvent::none) return now();
  OpenCall& wait = omp_thread.wait;
  wait.end();
  if (event == OmpEvent::barrier)
    note_omp_wait(barrier_of(omp_team), wait.function(), wait.start_time(), wait.end_time());
  return wait.start_time();
}

wire::Ticks abandon_omp_wait() {
  if (std::exchange(omp_thread.waits_in, OmpEvent::none) == OmpEvent::none) return now();
  omp_thread.wait.abandon();
  return omp_thread.wait.start_time();
}

std::uint64_t begin_omp_task() {
  const OmpEvent paused = omp_thread.waits_in <= OmpEvent::task_wait ? omp_thread.waits_in : OmpEvent::none;
  paused != OmpEvent::none ? end_omp_wait() : abandon_omp_wait();
  return now() << 2 | static_cast<std::uint64_t>(paused);
}

void end_omp_task(std::uint64_t begun) {
  const wire::Ticks end = now();
  store_range(name_of(OmpEvent::task), begun >> 2, end);
  if (const auto paused = static_cast<OmpEvent>(begun & 3); paused != OmpEvent::none) return begin_omp_wait(paused);
  // The region is over only when its last task is.
  if (omp_thread.idle_since != 0) note_arrival(barrier_of(omp_team), omp_thread.idle_since = end);
}

}  // namespace frametap::recorder
