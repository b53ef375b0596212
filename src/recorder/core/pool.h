// Claims thread slots and chunks in the shared memory. Each claim is one compare-and-swap, so a process may die at any
// point without blocking the others.
#pragma once

#include <cstdint>

#include "recorder/core/recording.h"
#include "wire/shared_memory.h"

namespace frametap::recorder {

struct ClaimedSlot {
  wire::ThreadSlot* slot = nullptr;
  std::uint32_t index = 0;
};

/// A live slot that describes the calling thread, or null if all are taken.
ClaimedSlot claim_slot(std::uint32_t serial, const ProcessIdentity& process);

/// Whether a thread has ended, and the collector has yet to free its slot and chunks.
bool has_slots_to_reclaim();

/// The lowest free chunk among the first `limit`, or 0. Reusing the lowest keeps the touched pages few and warm.
wire::ChunkLink claim_chunk(std::uint32_t owner, std::uint32_t limit);

}  // namespace frametap::recorder
