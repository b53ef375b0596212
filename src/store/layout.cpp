#include "store/layout.h"

#include <xxhash.h>

namespace frametap::store {

std::uint64_t checksum(BlockType type, Bytes payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), static_cast<std::uint32_t>(type));
}

}  // namespace frametap::store
