#include "recorder/os/uses.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <threads.h>

#include <cerrno>
#include <cstdio>

#include <sys/resource.h>
#include <utility>
#include "recorder/core/own_work.h"
#include "recorder/core/system_call.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/os/descriptors.h"
#include "recorder/os/wakes.h"

namespace frametap::recorder {
namespace {

using wire::Waitable;
using Outcome = wire::WaitNote::Outcome;

/// A call that is quicker than this has hardly been blocked.
constexpr double shortest_wait_ns = 10'000;
/// Requests to a device are mostly work, and often take this long.
constexpr double shortest_request_wait_ns = 1'000'000;
/// The most that a pipe takes in one piece.
constexpr Word atomic_bytes = 4096;

bool is_on_stream(OsUse use) { return use >= OsUse::read_items && use <= OsUse::close_stream; }
bool reads(OsUse use) {
  return use == OsUse::read || use == OsUse::receive || use == OsUse::read_items || use == OsUse::read_line;
}
bool writes(OsUse use) {
  return use == OsUse::write || use == OsUse::send || use == OsUse::write_items || use == OsUse::flush;
}

template <class T>
T* argument_at(const OsCall& call, unsigned place) {
  return reinterpret_cast<T*>(call.arguments[place]);
}

int descriptor_of(const OsCall& call) {
  if (!is_on_stream(call.use)) return static_cast<int>(call.arguments[call.place]);
  const FILE* file = argument_at<FILE>(call, call.place);
  return file != nullptr ? file->_fileno : -1;
}

/// Writing wakes those who wait for data, and reading wakes those who wait for room.
void before_transfer(OsCall& call) {
  Waitable& object = call.object = describe_descriptor(descriptor_of(call), call.start);
  if (!object.is_channel() || call.use == OsUse::descriptor) return;
  const Word bytes = call.use == OsUse::read_items || call.use == OsUse::write_items
                         ? call.arguments[call.place - 2] * call.arguments[call.place - 1]
                     : call.use <= OsUse::write ? call.arguments[2]
                                                : 0;
  const bool is_large = bytes > atomic_bytes;
  Waitable other_side = object;
  other_side.flags = (reads(call.use) ? Waitable::for_room : 0) | (is_large ? Waitable::lasting : 0);
  object.flags =
      (writes(call.use) ? Waitable::for_room : 0) | (is_large && is_on_stream(call.use) ? Waitable::lasting : 0);
  // A stream's small transfers mostly stay in its buffer, and a small read frees no page of a pipe.
  if (is_large || call.use == OsUse::receive || (writes(call.use) && call.use != OsUse::write_items))
    note_wake(other_side, call.start);
}

void before_futex(OsCall& call) {
  const auto operation = static_cast<int>(call.arguments[2]);
  const auto value = static_cast<std::uint32_t>(call.arguments[3]);
  Waitable futex{call.arguments[1], 0, Waitable::Kind::futex};
  if ((operation & FUTEX_PRIVATE_FLAG) == 0) futex.flags = Waitable::shared;
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
      // The usual lock that is built on a futex holds 2 while it is contended.
      if (value == 2) futex.flags |= Waitable::as_lock;
      call.object = futex;
      return;
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
      if (value > 1) futex.flags |= Waitable::for_all;
      note_wake(futex, call.start);
  }
}

Waitable joined_thread(pthread_t thread) {
  static constinit NextSymbol get_clock{"pthread_getcpuclockid"};
  clockid_t clock = 0;
  // The number of a thread's clock holds its tid. A thread that has ended has none.
  if (thread == 0 || get_clock.as<int(pthread_t, clockid_t*)>()(thread, &clock) != 0) return {};
  return {thread, ~(clock >> 3), Waitable::Kind::thread};
}

Waitable first_ready(const OsCall& call, wire::Ticks time) {
  const auto as_awaited = [time](int descriptor, bool for_room) {
    Waitable object = describe_descriptor(descriptor, time);
    object.flags = for_room ? Waitable::for_room : 0;
    return object;
  };
  if (call.use == OsUse::poll) {
    const auto* all = argument_at<const pollfd>(call, 0);
    for (nfds_t at = 0; at < call.arguments[1]; ++at) {
      if (all[at].revents != 0) return as_awaited(all[at].fd, all[at].revents == POLLOUT);
    }
    return {};
  }
  constexpr int bits = 8 * sizeof(Word);
  // The kernel looks at no more descriptors than the process has room for, so the sets may be shorter than is said.
  const int count = std::min(static_cast<int>(call.arguments[0]), FD_SETSIZE);
  for (int descriptor = 0; descriptor < count; ++descriptor) {
    for (const unsigned place : {1U, 2U}) {
      const auto* set = argument_at<const Word>(call, place);
      if (set != nullptr && (set[descriptor / bits] >> descriptor % bits & 1) != 0)
        return as_awaited(descriptor, place == 2);
    }
  }
  return {};
}

/// Whether the thread has given up its CPU since this was last asked. A call may also be long because it was preempted,
/// as a write is by the very thread that it wakes.
bool has_blocked() {
  static constinit thread_local long switches = -1;
  rusage usage;
  usage.ru_nvcsw = switches + 1;
  system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
  return std::exchange(switches, usage.ru_nvcsw) != usage.ru_nvcsw;
}

/// Returns false if the call was no wait.
bool describe_wait(const OsCall& call, Word word, wire::WaitNote& note) {
  const auto result = static_cast<int>(word);
  const auto by_error = [](int error) {
    return error == 0                                     ? Outcome::ready
           : error == ETIMEDOUT || error == thrd_timedout ? Outcome::timed_out
                                                          : Outcome::failed;
  };
  switch (call.use) {
    case OsUse::poll:
    case OsUse::select:
    case OsUse::epoll:
      note.outcome = result > 0 ? Outcome::ready : result == 0 ? Outcome::timed_out : Outcome::failed;
      if (result > 0 && call.use != OsUse::epoll) note.object = first_ready(call, note.end);
      if (result > 0 && call.use == OsUse::epoll) {
        const epoll_event& event = *argument_at<const epoll_event>(call, 1);
        note.object = describe_descriptor(static_cast<int>(call.arguments[0]), note.end);
        note.object.flags = event.events == EPOLLOUT ? Waitable::for_room : 0;
        note.second = event.data.u64;
      }
      return true;
    case OsUse::sleep:
      return note.outcome = Outcome::timed_out, true;
    case OsUse::block:
      return note.outcome = Outcome::failed, true;
    case OsUse::condition:
      note.second = call.arguments[1];
      [[fallthrough]];
    case OsUse::mutex:
    case OsUse::rwlock:
    case OsUse::join:
      return note.outcome = by_error(result), true;
    case OsUse::semaphore:
    case OsUse::futex:
      note.outcome = result >= 0 ? Outcome::ready : errno == ETIMEDOUT ? Outcome::timed_out : Outcome::failed;
      return call.object.kind != Waitable::Kind::none && (result >= 0 || errno != EAGAIN);
    case OsUse::barrier:
      return result == 0;
    case OsUse::child:
      note.object = {0, result, Waitable::Kind::process};
      return result > 0;
    case OsUse::descriptor:
      if (note.end - call.start < ticks_in(shortest_request_wait_ns)) return false;
      note.object = {0, call.object.number, std::max(call.object.kind, Waitable::Kind::device), 0,
                     call.object.generation};
      [[fallthrough]];
    default:
      return note.object.is_descriptor() && note.object.kind != Waitable::Kind::file &&
             (is_on_stream(call.use) || result >= 0);
  }
}

std::int64_t bytes_moved(const OsCall& call, Word result) {
  if (call.use == OsUse::read_items || call.use == OsUse::write_items)
    return static_cast<std::int64_t>(result * call.arguments[call.place - 2]);
  return call.use <= OsUse::send ? std::max(0L, static_cast<long>(result)) : -1;
}

}  // namespace

void before_use(OsCall& call) {
  if (call.use == OsUse::close || call.use == OsUse::close_stream) return forget_descriptor(descriptor_of(call));
  if (OwnWork::is_around(call.frame)) return;
  if (call.use < OsUse::close_stream) return before_transfer(call);
  switch (call.use) {
    case OsUse::condition:
      // The C library unlocks the mutex itself.
      note_unlock(*argument_at<pthread_mutex_t>(call, 1));
      call.object = waitable_of(*argument_at<pthread_cond_t>(call, 0));
      return;
    case OsUse::mutex:
      call.object = waitable_of(*argument_at<pthread_mutex_t>(call, 0));
      return;
    case OsUse::rwlock:
      call.object = waitable_of(*argument_at<pthread_rwlock_t>(call, 0));
      return;
    case OsUse::semaphore:
      call.object = waitable_of(*argument_at<sem_t>(call, 0));
      return;
    case OsUse::barrier:
      call.object = {call.arguments[0], 0, Waitable::Kind::barrier, Waitable::shared | Waitable::for_all};
      return;
    case OsUse::join:
      call.object = joined_thread(call.arguments[0]);
      return;
    case OsUse::futex:
      return before_futex(call);
    default:
      return;
  }
}

void after_use(const OsCall& call, Word result, wire::Ticks end) {
  if (call.object.kind == Waitable::Kind::file)
    return count_file_use(call.function, call.object, call.start, end, bytes_moved(call, result));
  if (call.use == OsUse::socket_pair && static_cast<int>(result) == 0)
    return note_socket_pair(argument_at<const int>(call, call.place), end);
  // Only its result tells which thread was the last to arrive.
  if (call.use == OsUse::barrier && static_cast<int>(result) == PTHREAD_BARRIER_SERIAL_THREAD)
    note_wake(call.object, call.start);
  if (end - call.start < std::max(ticks_in(shortest_wait_ns), recording.settings.os_threshold) ||
      OwnWork::is_around(call.frame))
    return;
  if (call.use == OsUse::path) {
    if (static_cast<int>(result) != -1 || errno != EFAULT)
      note_path_use(call.function, argument_at<const char>(call, call.place), call.start, end);
    return;
  }
  wire::WaitNote note{call.object, end};
  note.function = static_cast<std::uint32_t>(call.function);
  note.inside = stream.active_call.around(call.frame);
  if (describe_wait(call, result, note) && has_blocked()) store_note(call.start, note);
}

}  // namespace frametap::recorder
