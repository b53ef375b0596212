// Follows each thread's chain of chunks in the shared memory, and gives back what has been read.
// The app can overwrite that memory, so every index from it is checked and every loop is bounded.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <functional>
#include "model/capture.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {

/// Records that one thread has published since the last look.
struct RecordRun {
  std::uint32_t slot;
  std::span<const wire::Record> records;
};

/// The running totals in a thread's slot.
struct ThreadTally {
  std::uint64_t short_calls = 0;
  wire::Ticks own_time = 0;
  std::uint64_t unmarked_calls = 0;
};

class ChunkReader {
 public:
  using ChunkAt = std::function<wire::Chunk&(wire::ChunkLink)>;

  ChunkReader(wire::Header& header, ChunkAt chunk_at) : header_(header), chunk_at_(std::move(chunk_at)) {}

  struct Snapshot {
    std::vector<std::uint32_t> started;  ///< Slots that have a new thread.
    std::vector<RecordRun> runs;         ///< Each thread's in order.
    std::vector<std::uint32_t> ended;    ///< Slots whose threads will write no more.
    bool is_damaged = false;
  };

  /// Valid until release().
  const Snapshot& take_snapshot();
  /// Frees the snapshot's finished chunks, and the slots of its ended threads.
  void release();

  /// Who has the slot now.
  [[nodiscard]] Thread describe(std::uint32_t slot) const;
  [[nodiscard]] bool has_foreign_ids(std::uint32_t slot) const { return header_.slots[slot].has_foreign_ids != 0; }
  [[nodiscard]] ThreadTally tally(std::uint32_t slot) const {
    const wire::ThreadSlot& source = header_.slots[slot];
    return {source.short_calls.load(), source.own_time.load(), source.unmarked_calls.load()};
  }
  [[nodiscard]] bool has_seen_a_thread() const { return !slots_.empty(); }

 private:
  struct Position {
    wire::ChunkLink chunk = 0;
    std::uint32_t read = 0;
  };
  struct Slot {
    bool is_live = false;
    std::array<Position, wire::lane_count> lanes;
  };
  struct Step {
    std::atomic<wire::ChunkLink>* oldest;
    wire::ChunkLink finished;
    wire::ChunkLink next;
  };

  void follow(std::uint32_t slot, std::size_t lane);
  void free_chunk(wire::ChunkLink link);

  wire::Header& header_;
  ChunkAt chunk_at_;
  std::vector<Slot> slots_;
  Snapshot snapshot_;
  std::vector<Step> steps_;
};

struct Event {
  wire::Record head;
  std::span<const wire::Record> following;
};

inline bool is_range(wire::Record head) {
  return head.kind() == wire::Kind::range || head.kind() == wire::Kind::wide_range;
}

/// Removes the first event from `records`. Nothing at their end, or at a record that the recorder cannot have written.
inline std::optional<Event> take_event(std::span<const wire::Record>& records) {
  if (records.empty()) return std::nullopt;
  const wire::Record head = records.front();
  std::size_t following = head.kind() <= wire::Kind::range ? 0 : 1;
  if (head.kind() >= wire::Kind::text) following = wire::records_for_text(head.value());
  if (head.kind() < wire::Kind::call || head.kind() > wire::Kind::note || following >= records.size() ||
      (is_range(head) ? head.name() >= wire::AnnotationNames::places
                      : !wire::is_known(wire::FunctionId{head.name()}))) {
    return std::nullopt;
  }
  const Event event{head, records.subspan(1, following)};
  records = records.subspan(1 + following);
  return event;
}

}  // namespace frametap::inline collect
