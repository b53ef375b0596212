// Writes a thread's records into its chunk. store() is the hot path: no lock, allocation or system call.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "recorder/core/active_call.h"
#include "wire/shared_memory.h"
#include "wire/whereabouts.h"

namespace frametap::recorder {

[[gnu::visibility("hidden")]] extern wire::Chunk* const no_chunk;

inline constexpr std::size_t prefetch_bytes = 512;

struct ThreadStream {
  ActiveCall active_call;
  /// The classes of graphics call that need nothing but timing just now, as bits of `call_class`.
  std::uint8_t hot_classes = UINT8_MAX;
  /// A graphics call that is shorter than this only needs storing. It is 0 while there is more to say of the call.
  wire::Ticks plain_call_limit = 0;
  /// Points into ProcessIdentity, so that a forked child finds null there, not its parent's chunk.
  wire::Chunk* const* current_chunk = &no_chunk;
  /// While store() writes, an address in its stack frame. A signal handler that finds it set takes the other lane.
  Frame storing = nullptr;

  wire::ThreadSlot* slot = nullptr;
  std::uint32_t slot_index = 0;
  std::uint32_t process = 0;
  wire::ChunkLink newest[wire::lane_count] = {};
  std::uint32_t losses = 0;  ///< Events lost in a row.
  bool called_vfork = false;
  bool is_being_sampled = false;  ///< The timer's handler is running, on a stack of its own.
};

[[gnu::visibility("hidden")]] extern constinit thread_local ThreadStream stream;
[[gnu::visibility("hidden")]] extern constinit thread_local wire::Whereabouts whereabouts;

/// Stores an event of one or two records when store() cannot: joins the recording, takes a new chunk, or waits.
[[gnu::cold]] void store_slowly(wire::Record head, wire::Record tail, std::uint32_t count, Frame frame);

/// Has `write` fill `count` records, if the thread's chunk has room and no other write is in progress.
template <class Write>
[[gnu::always_inline]] inline bool try_store(std::uint32_t count, Frame frame, Write write) {
  if (stream.storing != nullptr) [[unlikely]] {
    return false;
  }
  stream.storing = frame;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  wire::Chunk* chunk = *stream.current_chunk;
  if (chunk != nullptr) [[likely]] {
    const std::size_t used = chunk->used.load(std::memory_order_relaxed);
    if (used <= wire::Chunk::capacity - count) [[likely]] {
      wire::Record* next = chunk->records + used;
      // The collector's core read these lines last. Unless they are fetched early, the stores queue up behind them.
      __builtin_prefetch(reinterpret_cast<const char*>(next) + prefetch_bytes, 1);
      write(next);
      chunk->used.store(static_cast<std::uint32_t>(used + count), std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      stream.storing = nullptr;
      return true;
    }
  }
  stream.storing = nullptr;
  return false;
}

template <std::uint32_t Count>
[[gnu::always_inline]] inline void store(wire::Record head, wire::Record tail = {}) {
  const Frame frame = FRAMETAP_THIS_FRAME;
  const bool stored = try_store(Count, frame, [&](wire::Record* next) {
    next[0] = head;
    if constexpr (Count == 2) next[1] = tail;
  });
  if (!stored) [[unlikely]] {
    store_slowly(head, tail, Count, frame);
  }
}

/// Stores an event of two records. `inside` is from ActiveCall::around().
void store_wide(wire::Kind kind, std::uint32_t name, wire::Ticks start, wire::Ticks duration, std::uint32_t inside = 0,
                std::uint64_t argument = 0);

/// `call_tag` is wire::tag(wire::Kind::call, function).
[[gnu::always_inline]] inline void store_call(std::uint64_t call_tag, wire::Ticks start, wire::Ticks end) {
  const wire::Ticks duration = end - start;
  if (duration <= UINT32_MAX) [[likely]] {
    store<1>({start, call_tag | duration});
  } else {
    store_wide(wire::Kind::wide, wire::Record{0, call_tag}.name(), start, duration);
  }
}

void store_note(wire::NoteType type, wire::Ticks time, const void* note, std::uint32_t length);

template <class Note>
void store_note(wire::Ticks time, const Note& note) {
  static_assert(std::has_unique_object_representations_v<Note>, "padding would leak the stack into the capture");
  store_note(Note::type, time, &note, sizeof note);
}

/// For a note that is better lost than waited for. `write` fills in its `length` bytes. Returns false if there is no
/// room.
bool try_store_note(wire::NoteType type, wire::Ticks time, std::uint32_t length,
                    void (*write)(void* to, const void* context), const void* context);

/// Null fields count as empty. What exceeds wire::max_text_bytes is cut.
void store_text(wire::Topic topic, std::initializer_list<const char*> fields);

/// Gives the calling thread its slot now, rather than at its first event.
void open_stream();

/// A vfork child runs on its parent's thread-local state. After this call, only the parent's calls are stored.
void prepare_for_vfork();

/// For the child of a fork, on kernels that cannot zero ProcessIdentity themselves.
void forget_parent();

}  // namespace frametap::recorder
