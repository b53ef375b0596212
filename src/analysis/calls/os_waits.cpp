#include "analysis/calls/os_waits.h"

#include <re2/re2.h>

namespace frametap::inline analysis {

OsWait wait_in(const Name& call) {
  if (is_call(call.category) && layer_of(call.category) == Layer::library && call.traits.blocking) return OsWait::lock;
  if (!is_os_call(call.category)) return OsWait::none;
  static const RE2 timer(".*sleep|.*cond_(timed|clock)wait|cnd_timedwait|sched_yield|pause|sig.*");
  static const RE2 lock("pthread_.*|sem_.*|mtx_.*|cnd_.*|futex|wait.*|system|flock|lockf.*");
  static const RE2 events(".*poll.*|p?select");
  static const RE2 memory("m(map|map64|unmap|remap|protect|advise)");
  const std::string& name = call.text;
  if (RE2::FullMatch(name, timer)) return OsWait::timer;
  if (RE2::FullMatch(name, lock)) return OsWait::lock;
  if (RE2::FullMatch(name, events)) return OsWait::events;
  return RE2::FullMatch(name, memory) ? OsWait::none : OsWait::io;
}

}  // namespace frametap::inline analysis
