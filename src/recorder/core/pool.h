// Claims thread slots and chunks in the shared memory. Each claim is one compare-and-swap, so a process may die at any
// point without blocking the others.
#pragma once

#include <cstdint>

#include "recorder/core/recording.h"
#include "wire/shared_memory.h"

namespace frametap::recorder {

/// A live slot that describes the calling thread, or null if all are taken.
wire::ThreadSlot* claim_slot(std::uint32_t serial, const ProcessIdentity& process);

/// Whether a thread has ended, and the collector has yet to free its slot and chunks.
bool has_slots_to_reclaim();

/// The lowest free chunk among the first `limit`, or 0. Reusing the lowest keeps the touched pages few and warm.
wire::ChunkLink claim_chunk(const wire::ThreadSlot& owner, std::uint32_t limit);

std::uint32_t index_of(const wire::ThreadSlot& slot);

}  // namespace frametap::recorder
