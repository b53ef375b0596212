// What happens in a team of OpenMP's threads, whichever runtime tells of it. Regions and tasks are ranges, since they
// hold the app's own code. Waits are calls.
#pragma once

#include "recorder/core/abi.h"
#include "recorder/libraries/bindings.h"

namespace frametap::recorder {

enum class OmpEvent : std::uint8_t { none, barrier, task_wait, critical, ordered, lock, region, implicit_task, task };

Token name_of(OmpEvent event);

/// The thread is about to start a region. Returns the time. `region` is the same for all threads of its team.
wire::Ticks begin_region(Word region);
/// The thread starts on its share of a region. Returns the time.
wire::Ticks begin_share(Word region, bool is_master);
/// A worker has finished its share, at this time.
void become_idle(wire::Ticks time);

/// The team that the thread's barriers are of.
[[gnu::visibility("hidden")]] extern constinit thread_local Word omp_team;

void begin_omp_wait(OmpEvent event);
/// Both do nothing if there is none. They return its start, or the present.
wire::Ticks end_omp_wait();
wire::Ticks abandon_omp_wait();

/// A thread that waits runs tasks meanwhile, which are no part of the wait. The result is never 0.
std::uint64_t begin_omp_task();
void end_omp_task(std::uint64_t begun);

/// For ompt_start_tool. Returns what the runtime takes to start a tool, or null.
void* start_ompt(const void* caller, Word version, Word runtime);

}  // namespace frametap::recorder
