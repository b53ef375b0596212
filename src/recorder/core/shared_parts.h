// This process's view of the shared memory, which it maps part by part, as wire::parts divides it.
//
// The process keeps no descriptor, and may have lost the right to get another. So it maps the first page of every part
// at once, and has mremap grow that page into the whole part when the part is needed.
#pragma once

#include <cstddef>

#include "wire/shared_memory.h"

namespace frametap::recorder {

/// Each returns the first part, or null.
wire::Counters* map_parts_of_file(long descriptor);
/// Unmaps all of a System V segment that is not needed yet.
wire::Counters* keep_parts_of_segment(void* whole);
void unmap_parts();

/// The address of a byte of the shared memory. Null if the process has no address space left for its part.
void* shared_at(std::size_t offset);

inline wire::Chunk* chunk_at(wire::ChunkLink link) {
  return static_cast<wire::Chunk*>(shared_at(wire::offset_of_chunk(link)));
}

inline wire::ThreadSlot* slot_at(std::uint32_t index) {
  return static_cast<wire::ThreadSlot*>(shared_at(wire::offset_of_slots + index * sizeof(wire::ThreadSlot)));
}

}  // namespace frametap::recorder
