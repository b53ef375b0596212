#include "recorder/core/thread_stream.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "recorder/core/pool.h"
#include "recorder/core/recording.h"
#include "recorder/core/shared_parts.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {

wire::Chunk* const no_chunk = nullptr;
constinit thread_local ThreadStream stream;
constinit thread_local wire::Whereabouts whereabouts;
static_assert(sizeof(ActiveCall) == sizeof(wire::LatestGraphicsCall));

namespace {

/// In nanoseconds. A pause grows with the wait so far, or a thousand waiting threads would leave the collector no CPU.
constexpr long shortest_pause = 100'000;
constexpr long longest_pause = 50'000'000;
/// How often to pause for another thread to end, before an event counts as lost.
constexpr unsigned pauses_when_exhausted = 2000;
/// A thread that found everything taken looks again only once in so many events.
constexpr std::uint32_t losses_between_tries = 1024;

enum class Room { found, collector_is_behind, exhausted };

bool in_vfork_child() { return stream.called_vfork && system_call(SYS_getpid) != recording.process->pid; }

/// True if store() was interrupted and will go on. False also if a handler left it with longjmp: its frame is then no
/// longer above `frame` on the stack.
bool store_is_interrupted(Frame frame) {
  if (stream.storing == nullptr) return false;
  if (frame < stream.storing || stream.is_being_sampled) return true;
  stack_t alternate{};
  system_call(SYS_sigaltstack, nullptr, &alternate);
  if ((alternate.ss_flags & SS_ONSTACK) != 0) return true;
  stream.storing = nullptr;
  return false;
}

bool is_in_other_pid_namespace() {
  struct stat status {};
  return system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) != 0 ||
         status.st_ino != recording.settings.pid_namespace;
}

bool have_slot() {
  ProcessIdentity& process = *recording.process;
  std::uint32_t serial = process.serial.load();
  if (serial == 0) {
    process.pid = static_cast<std::int32_t>(system_call(SYS_getpid));
    process.has_foreign_ids = is_in_other_pid_namespace();
    process.serial.compare_exchange_strong(serial, recording.header->last_process.fetch_add(1) + 1);
    serial = process.serial.load();
  }
  if (stream.process != serial)
    stream = {.active_call = stream.active_call,
              .hot_classes = stream.hot_classes,
              .storing = stream.storing,
              .process = serial,
              .is_being_sampled = stream.is_being_sampled};
  if (stream.slot != nullptr) return true;
  const ClaimedSlot claimed = claim_slot(serial, process);
  stream.slot = claimed.slot;
  stream.slot_index = claimed.index;
  if (stream.slot == nullptr) return false;
  stream.slot->latest_graphics_call = reinterpret_cast<Word>(&stream.active_call);
  stream.slot->whereabouts = reinterpret_cast<Word>(&whereabouts);
  return true;
}

Room why_no_room() { return has_slots_to_reclaim() ? Room::collector_is_behind : Room::exhausted; }

Room make_room(std::size_t lane, std::uint32_t count) {
  if (!have_slot()) return why_no_room();
  const wire::Counters& header = *recording.header;
  const wire::ChunkLink full = stream.newest[lane];
  wire::Chunk* newest = full != 0 ? chunk_at(full) : nullptr;
  if (newest != nullptr && newest->used.load() <= wire::Chunk::capacity - count) return Room::found;

  // Each thread may hold one chunk, however many there are. Only what waits for the collector is capped.
  const bool behind = full != 0 && stream.slot->oldest[lane].load() != full;
  const wire::ChunkLink fresh = claim_chunk(
      stream.slot_index, behind ? header.slots_ever_used.load() + wire::max_backlog_chunks : wire::chunk_count);
  if (fresh == 0) return behind ? Room::collector_is_behind : why_no_room();
  (newest == nullptr ? stream.slot->oldest[lane] : newest->next).store(fresh, std::memory_order_release);
  stream.newest[lane] = fresh;
  return Room::found;
}

/// Has `write` fill `count` records, if there is room for them now.
template <class Write>
Room try_append(std::uint32_t count, Frame frame, Write write) {
  const SignalsBlocked blocked;
  const std::size_t lane = store_is_interrupted(frame) ? 1 : 0;
  const Room room = make_room(lane, count);
  if (room != Room::found) return room;

  wire::Chunk& chunk = *chunk_at(stream.newest[lane]);
  const std::uint32_t used = std::min(chunk.used.load(), wire::Chunk::capacity - count);
  write(chunk.records + used);
  chunk.used.store(used + count, std::memory_order_release);

  if (lane == 0 && !in_vfork_child()) {
    wire::Chunk*& current = recording.process->current_chunk[stream.slot_index];
    current = &chunk;
    stream.current_chunk = &current;
    stream.called_vfork = false;
  }
  return room;
}

/// Waits, with signals allowed, for as long as the collector is behind, and records the wait.
template <class Write>
void append(std::uint32_t count, Frame frame, Write write) {
  wire::Ticks waiting_since = 0;
  long paused = 0;
  unsigned pauses_left = stream.losses == 0 ? pauses_when_exhausted : 0;
  while (collector_is_listening()) {
    const bool worth_trying = stream.losses % losses_between_tries == 0;
    const Room room = worth_trying ? try_append(count, frame, write) : Room::exhausted;
    if (room == Room::found) {
      stream.losses = 0;
      if (waiting_since != 0) store_wide(wire::Kind::stall, 0, waiting_since, now() - waiting_since);
      return;
    }
    if (room == Room::exhausted && pauses_left-- == 0) {
      ++stream.losses;
      if (count != 0) recording.header->lost_events.fetch_add(1);
      return;
    }
    if (waiting_since == 0) waiting_since = now();
    const timespec pause{
        0, room == Room::exhausted ? shortest_pause : std::clamp(paused / 8, shortest_pause, longest_pause)};
    paused += pause.tv_nsec;
    system_call(SYS_nanosleep, &pause, nullptr);
  }
}

/// Hands the fields' bytes to `put`, with a NUL between fields, and returns their number.
template <class Put>
std::uint32_t for_each_byte(std::initializer_list<const char*> fields, std::uint32_t limit, Put put) {
  std::uint32_t length = 0;
  for (const char* const& field : fields) {
    if (&field != fields.begin() && length < limit) put(length++, '\0');
    for (const char* c = field; c != nullptr && *c != '\0' && length < limit; ++c) put(length++, *c);
  }
  return length;
}

}  // namespace

void store_slowly(wire::Record head, wire::Record tail, std::uint32_t count, Frame frame) {
  if (!recording_is_on() || in_vfork_child()) return;
  append(count, frame, [&](wire::Record* records) {
    records[0] = head;
    if (count == 2) records[1] = tail;
  });
}

void store_wide(wire::Kind kind, std::uint32_t name, wire::Ticks start, wire::Ticks duration, std::uint32_t inside,
                std::uint64_t argument) {
  store<2>({start, wire::tag(kind, name) | inside}, {duration, argument});
}

void store_note(wire::NoteType type, wire::Ticks time, const void* note, std::uint32_t length) {
  const auto count = static_cast<std::uint32_t>(1 + wire::records_for_text(length));
  const auto write = [&](wire::Record* records) {
    records[0] = {time, wire::tag(wire::Kind::note, type) | length};
    copy_bytes(records + 1, note, length);
  };
  const Frame frame = FRAMETAP_THIS_FRAME;
  if (!try_store(count, frame, write) && recording_is_on() && !in_vfork_child()) append(count, frame, write);
}

bool try_store_note(wire::NoteType type, wire::Ticks time, std::uint32_t length, void (*write)(void*, const void*),
                    const void* context) {
  const auto count = static_cast<std::uint32_t>(1 + wire::records_for_text(length));
  const auto fill = [&](wire::Record* records) {
    records[0] = {time, wire::tag(wire::Kind::note, type) | length};
    write(records + 1, context);
  };
  const Frame frame = FRAMETAP_THIS_FRAME;
  return try_store(count, frame, fill) || in_vfork_child() || !collector_is_listening() ||
         try_append(count, frame, fill) == Room::found;
}

void store_text(wire::Topic topic, std::initializer_list<const char*> fields) {
  if (!recording_is_on()) return;
  const std::uint32_t length = for_each_byte(fields, wire::max_text_bytes, [](std::uint32_t, char) {});
  const auto count = static_cast<std::uint32_t>(1 + wire::records_for_text(length));
  append(count, FRAMETAP_THIS_FRAME, [&](wire::Record* records) {
    records[0] = {now(), wire::tag(wire::Kind::text, topic) | length};
    char* bytes = reinterpret_cast<char*>(records + 1);
    for_each_byte(fields, length, [bytes](std::uint32_t at, char byte) { bytes[at] = byte; });
  });
}

void open_stream() {
  if (recording_is_on() && *stream.current_chunk == nullptr) append(0, FRAMETAP_THIS_FRAME, [](wire::Record*) {});
}

void prepare_for_vfork() {
  open_stream();
  stream.current_chunk = &no_chunk;
  stream.called_vfork = true;
}

void forget_parent() {
  if (recording.process != nullptr) recording.process->serial.store(0);
  stream = {.active_call = stream.active_call, .hot_classes = stream.hot_classes};
}

}  // namespace frametap::recorder
