#include "collect/transport/chunk_reader.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace frametap::inline collect {

void ChunkReader::follow(std::uint32_t slot, std::size_t lane) {
  Position& position = slots_[slot].lanes[lane];
  std::atomic<wire::ChunkLink>& oldest = header_.slots[slot].oldest[lane];
  if (position.chunk == 0) position.chunk = oldest.load(std::memory_order_acquire);
  while (position.chunk != 0) {
    if (position.chunk > wire::chunk_count || header_.chunk_owner[position.chunk - 1].load() != slot + 1 ||
        steps_.size() > wire::chunk_count) {
      snapshot_.is_damaged = true;
      return;
    }
    const wire::Chunk& chunk = chunk_at_(position.chunk);
    // In this order: once there is a next chunk, the count is final.
    const wire::ChunkLink next = chunk.next.load(std::memory_order_acquire);
    const std::uint32_t used = chunk.used.load(std::memory_order_acquire);
    if (used > wire::Chunk::capacity || used < position.read) {
      snapshot_.is_damaged = true;
      return;
    }
    if (used > position.read) snapshot_.runs.push_back({slot, {chunk.records + position.read, chunk.records + used}});
    position.read = used;
    if (next == 0) return;
    steps_.push_back({&oldest, position.chunk, next});
    position = {next, 0};
  }
}

const ChunkReader::Snapshot& ChunkReader::take_snapshot() {
  snapshot_.started.clear();
  snapshot_.runs.clear();
  snapshot_.ended.clear();
  const std::uint32_t count = header_.slots_ever_used.load();
  if (count > wire::max_threads || count < slots_.size() || header_.fingerprint != wire::function_table_fingerprint) {
    snapshot_.is_damaged = true;
  }
  if (snapshot_.is_damaged) return snapshot_;
  slots_.resize(count);
  for (std::uint32_t slot = 0; slot < count && !snapshot_.is_damaged; ++slot) {
    if (header_.slots[slot].state.load(std::memory_order_acquire) != wire::SlotState::live) continue;
    if (!std::exchange(slots_[slot].is_live, true)) snapshot_.started.push_back(slot);
    // Death first: what is read after it is all that the thread ever wrote.
    if (!header_.slots[slot].lifeline.holder_is_alive()) snapshot_.ended.push_back(slot);
    for (std::size_t lane = 0; lane < wire::lane_count; ++lane) follow(slot, lane);
  }
  return snapshot_;
}

void ChunkReader::free_chunk(wire::ChunkLink link) {
  wire::Chunk& chunk = chunk_at_(link);
  chunk.used.store(0, std::memory_order_relaxed);
  chunk.next.store(0, std::memory_order_relaxed);
  header_.chunk_owner[link - 1].store(0, std::memory_order_release);
}

void ChunkReader::release() {
  for (const Step& step : steps_) {
    step.oldest->store(step.next);
    free_chunk(step.finished);
  }
  steps_.clear();
  for (const std::uint32_t index : snapshot_.ended) {
    // By owner, not by chain: a thread may be killed between claiming a chunk and linking it.
    for (wire::ChunkLink link = 1; link <= wire::chunk_count; ++link) {
      if (header_.chunk_owner[link - 1].load(std::memory_order_relaxed) == index + 1) free_chunk(link);
    }
    slots_[index] = {};
    wire::ThreadSlot& slot = header_.slots[index];
    for (std::atomic<wire::ChunkLink>& oldest : slot.oldest) oldest.store(0);
    slot.short_calls.store(0);
    slot.own_time.store(0);
    slot.unmarked_calls.store(0);
    slot.state.store(wire::SlotState::free, std::memory_order_release);
  }
}

Thread ChunkReader::describe(std::uint32_t slot) const {
  const wire::ThreadSlot& source = header_.slots[slot];
  return {ProcessId{source.process}, std::max(source.lifeline.pid, 0), std::max(source.lifeline.tid, 0),
          text_of(source.name), text_of(source.program)};
}

}  // namespace frametap::inline collect
