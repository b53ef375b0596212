// GCC's OpenMP runtime has no interface for tools. Its functions are wrapped, and so are those of the app that it is
// given to run.
#include "recorder/annotations/ranges.h"
#include "recorder/libraries/call.h"
#include "recorder/libraries/openmp_events.h"

namespace frametap::recorder {
namespace {

constexpr LibraryFunction body_of_region{wire::Library::openmp, LibraryUse::implicit_task};
constexpr LibraryFunction body_of_task{wire::Library::openmp, LibraryUse::task};

/// The thread has asked for a region, and has yet to start on its own share.
constinit thread_local bool is_starting_region = false;

/// Every region of the app has a function, and each time that it runs, a block of shared variables.
Word region_of(Word body, Word data) { return (body ^ data << 8) & ~Word{1}; }

Word run_region(LibraryCall& call) {
  const Word outer_team = omp_team;
  const wire::Ticks start = begin_region(region_of(call.arguments[0], call.arguments[1]));
  call.arguments[0] = to_word(pooled_entry(body_of_region, name_of(OmpEvent::implicit_task), call.pointer<void>(0)));
  is_starting_region = true;
  const Word result = call.pass_on();
  is_starting_region = false;
  end_omp_wait();
  store_range(name_of(OmpEvent::region), start, now());
  omp_team = outer_team;
  return result;
}

Word run_share(const LibraryCall& call) {
  const bool is_master = std::exchange(is_starting_region, false);
  const wire::Ticks start = begin_share(region_of(to_word(call.target()), call.arguments[0]), is_master);
  const Word result = call.pass_on();
  store_range(name_of(OmpEvent::implicit_task), start, now());
  // The runtime goes on into the barrier that ends the region. It tells nobody when a worker leaves that.
  begin_omp_wait(OmpEvent::barrier);
  if (!is_master) become_idle(abandon_omp_wait());
  return result;
}

}  // namespace

Word serve_openmp(LibraryCall& call) {
  Word result = 0;
  switch (call.use()) {
    case LibraryUse::tool:
      return to_word(start_ompt(call.caller, call.arguments[0], call.arguments[1]));
    case LibraryUse::parallel:
      return run_region(call);
    case LibraryUse::implicit_task:
      return run_share(call);
    case LibraryUse::new_task:
    case LibraryUse::task_loop: {
      call.arguments[0] = to_word(pooled_entry(body_of_task, name_of(OmpEvent::task), call.pointer<void>(0)));
      // A loop waits for its tasks, unless its flags say `nogroup`.
      if (call.use() == LibraryUse::new_task || (call.arguments[5] & 1 << 11) != 0) return call.pass_on();
      begin_omp_wait(OmpEvent::task_wait);
      result = call.pass_on();
      end_omp_wait();
      return result;
    }
    case LibraryUse::task: {
      const std::uint64_t begun = begin_omp_task();
      result = call.pass_on();
      end_omp_task(begun);
      return result;
    }
    case LibraryUse::barrier:
    case LibraryUse::task_wait:
      begin_omp_wait(call.use() == LibraryUse::barrier ? OmpEvent::barrier : OmpEvent::task_wait);
      result = call.pass_on();
      end_omp_wait();
      return result;
    default:
      return call.run_plainly();
  }
}

}  // namespace frametap::recorder
