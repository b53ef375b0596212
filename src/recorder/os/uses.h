// Notes what an OS call waited for, whom it may wake, and which file it worked on.
#pragma once

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "wire/functions.h"
#include "wire/waits.h"

namespace frametap::recorder {

/// codegen/os_functions.py gives each function its use.
enum class OsUse : std::uint8_t {
  none,
  // On a descriptor.
  read,
  write,
  receive,  ///< This and the next take a vector or a message.
  send,
  descriptor,
  close,
  // On a FILE.
  read_items,
  write_items,
  read_line,
  flush,
  close_stream,
  // Others.
  path,
  socket_pair,
  poll,
  select,
  epoll,
  sleep,
  block,  ///< It waits for something that frametap does not follow.
  mutex,
  rwlock,
  condition,
  semaphore,
  futex,
  barrier,
  join,
  child,
};

/// Whether such a call mostly waits for another thread.
constexpr bool awaits_thread(OsUse use) {
  return (use >= OsUse::poll && use <= OsUse::epoll) || use == OsUse::condition || use == OsUse::semaphore ||
         use == OsUse::futex || use == OsUse::barrier;
}

struct OsCall {
  wire::FunctionId function;
  OsUse use;
  unsigned place;
  const Word* arguments;
  Frame frame;
  wire::Ticks start;
  /// It is looked at before the call, since another thread may destroy it as soon as the wait is over.
  wire::Waitable object;
};

void before_use(OsCall& call);
void after_use(const OsCall& call, Word result, wire::Ticks end);

}  // namespace frametap::recorder
