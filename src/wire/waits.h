// The notes from which the collector learns who woke whom, and which file a slow call worked on.
//
// A thread that is about to wake another stores a WakeNote, and a thread that has waited stores a WaitNote. The
// collector matches the two by their object and their times.
#pragma once

#include <cstdint>

#include "wire/notes.h"

namespace frametap::wire {

/// What a thread can wait for.
struct Waitable {
  enum class Kind : std::uint8_t {
    none,
    // The id of these is an address.
    mutex,
    rwlock,
    condition,
    semaphore,
    futex,
    barrier,
    // The id of these is a pthread_t. As a wake-up, the first says that it was created, and the second that it is the
    // note's own thread.
    thread,
    own_thread,
    process,
    // These are descriptors. The id of the first two is their inode.
    pipe,
    socket,
    eventfd,
    timerfd,
    epoll,
    device,
    file,
  };
  static constexpr std::uint8_t shared = 1;    ///< Other processes may have it at other addresses.
  static constexpr std::uint8_t for_all = 2;   ///< The wake-up is for every waiter.
  static constexpr std::uint8_t as_lock = 4;   ///< The futex is waited on as a contended lock is.
  static constexpr std::uint8_t for_room = 8;  ///< It is about the room to write, and not about data to read.
  static constexpr std::uint8_t lasting = 16;  ///< The call moves so much that it may wake, or wait, many times.

  std::uint64_t id = 0;
  std::int32_t number = 0;  ///< A descriptor, a tid or a pid.
  Kind kind = Kind::none;
  std::uint8_t flags = 0;
  std::uint16_t generation = 0;  ///< It changes when the descriptor is closed.

  [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_in_memory() const { return kind >= Kind::mutex && kind <= Kind::barrier; }
  [[nodiscard]] bool is_descriptor() const { return kind >= Kind::pipe && kind <= Kind::file; }
  /// Whether a thread that writes to it can wake one that reads.
  [[nodiscard]] bool is_channel() const { return kind >= Kind::pipe && kind <= Kind::eventfd; }
};

struct WakeNote {
  static constexpr NoteType type = NoteType::wake;
  Waitable object;
};

/// The head has the call's start.
struct WaitNote {
  static constexpr NoteType type = NoteType::wait;
  enum class Outcome : std::uint64_t { ready, timed_out, failed };
  Waitable object;
  Ticks end = 0;
  std::uint64_t second = 0;  ///< The mutex of a condition variable, or the data of the event that epoll gave.
  Outcome outcome = Outcome::ready;
  std::uint32_t function = 0;
  std::uint32_t inside = 0;  ///< As in a wide record.
};

struct SocketPair {
  static constexpr NoteType type = NoteType::socket_pair;
  std::uint64_t inodes[2];
};

/// Calls of one function on one file, which took `duration` in all. The head has the start of the first. The note is
/// stored without the unused part of `path`.
struct FileUse {
  static constexpr NoteType type = NoteType::file_use;
  Ticks duration;
  std::int64_t bytes;  ///< Negative if it is not known.
  std::uint64_t function;
  char path[512];
};

}  // namespace frametap::wire
