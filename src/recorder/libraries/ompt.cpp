// OMPT, the interface through which LLVM's and Intel's OpenMP runtimes tell a tool of their events. The numbers are
// those of the OpenMP specification.
#include <unistd.h>

#include "recorder/annotations/ranges.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/call.h"
#include "recorder/libraries/openmp_events.h"
#include "recorder/loader/scope.h"

namespace frametap::recorder {
namespace {

/// The runtime keeps one of these for the tool with each region and each task.
using ToolData = std::uint64_t;

constexpr int scope_begins = 1;
/// The data of an implicit task has this bit, the next if it is a worker's, and its start.
constexpr ToolData is_share = ToolData{1} << 63, is_workers = ToolData{1} << 62;

/// When the thread reached the barrier that ends a region.
constinit thread_local wire::Ticks share_ended = 0;

/// The runtime moves a region's data, so the start that it holds stands for the region.
void on_parallel_begin(ToolData* /*task*/, void* /*frame*/, ToolData* region) {
  *region = now();
  begin_region(*region * 2);
}

void on_parallel_end(const ToolData* region) { store_range(name_of(OmpEvent::region), *region, now()); }

void on_implicit_task(int endpoint, const ToolData* region, ToolData* task, unsigned /*threads*/, unsigned index,
                      int flags) {
  constexpr int is_initial = 1;
  if ((flags & is_initial) != 0) return void(*task = is_share);
  if (endpoint == scope_begins) {
    share_ended = 0;
    return void(*task = begin_share(region != nullptr ? *region * 2 : 0, index == 0) | is_share |
                        (index != 0 ? is_workers : 0));
  }
  const wire::Ticks start = *task & ~(is_share | is_workers), end = std::exchange(share_ended, 0);
  // A team of one thread has no barrier.
  if (start != 0 && (*task & is_workers) == 0)
    store_range(name_of(OmpEvent::implicit_task), start, end >= start ? end : now());
}

void on_wait(int kind, int endpoint, const ToolData* region, const ToolData* task) {
  constexpr int task_wait = 5, task_group = 6, reduction = 7;
  if (kind == reduction) return;
  if (endpoint == scope_begins) {
    const bool is_barrier = kind != task_wait && kind != task_group;
    if (is_barrier) share_ended = now();
    if (region != nullptr) omp_team = *region * 2;
    return begin_omp_wait(is_barrier ? OmpEvent::barrier : OmpEvent::task_wait);
  }
  // The barrier that ends a region has none. A worker is told that it has left it only when the next region starts.
  if (region != nullptr || task == nullptr || (*task & is_workers) == 0) {
    if (region != nullptr) share_ended = 0;
    return void(end_omp_wait());
  }
  become_idle(abandon_omp_wait());
  store_range(name_of(OmpEvent::implicit_task), *task & ~(is_share | is_workers), share_ended);
}

void on_mutex_acquire(int kind) {
  constexpr int lock = 1, nested_lock = 3, critical = 5, ordered = 7;
  if (kind == lock || kind == nested_lock) begin_omp_wait(OmpEvent::lock);
  if (kind == critical || kind == ordered) begin_omp_wait(kind == critical ? OmpEvent::critical : OmpEvent::ordered);
}

void on_mutex_acquired() { end_omp_wait(); }

void on_task_schedule(ToolData* prior, int /*status*/, ToolData* next) {
  if (next == nullptr) return;
  if (*next == 0) return void(*next = begin_omp_task());
  if (prior != nullptr && *prior != 0 && (*prior & is_share) == 0) end_omp_task(std::exchange(*prior, 0));
}

int initialize_ompt(void* (*look_up)(const char*)) {
  const auto set = [function = look_up("ompt_set_callback")](int event, auto* callback) {
    call_in_library(function, event, callback);
  };
  set(3, on_parallel_begin), set(4, on_parallel_end), set(6, on_task_schedule), set(7, on_implicit_task);
  set(16, on_wait), set(26, on_mutex_acquire), set(27, on_mutex_acquired), set(28, on_mutex_acquired);
  return 1;
}

void finalize_ompt() {}

}  // namespace

void* start_ompt(const void* caller, Word version, Word runtime) {
  // A runtime takes one tool, and the app's own comes first.
  auto* next = reinterpret_cast<void* (*)(Word, Word)>(find_for_linked_call("ompt_start_tool", caller));
  void* other = next != nullptr ? next(version, runtime) : nullptr;
  const char* listed = find_variable(environ, "OMP_TOOL_LIBRARIES");
  if (other != nullptr || (listed != nullptr && *listed != '\0'))
    return store_text(wire::Topic::other_openmp_tool, {}), other;
  static constinit struct {
    decltype(initialize_ompt)* initialize;
    decltype(finalize_ompt)* finalize;
    ToolData data;
  } tool{initialize_ompt, finalize_ompt, 0};
  return traces(wire::Library::openmp) ? &tool : nullptr;
}

}  // namespace frametap::recorder
