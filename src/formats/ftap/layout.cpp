#include "formats/ftap/layout.h"

#include <xxhash.h>

namespace frametap::ftap {

std::uint64_t checksum(BlockType type, Bytes payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), static_cast<std::uint32_t>(type));
}

}  // namespace frametap::ftap
