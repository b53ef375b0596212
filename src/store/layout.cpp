#include "store/layout.h"

#include <xxhash.h>
#include <zstd.h>

namespace frametap::store {

std::uint64_t checksum(BlockType type, Bytes payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), static_cast<std::uint32_t>(type));
}

void append_compressed(Bytes content, std::vector<std::uint8_t>& out) {
  const std::size_t at = out.size();
  out.resize(at + ZSTD_compressBound(content.size()));
  const std::size_t size = ZSTD_compress(&out[at], out.size() - at, content.data(), content.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  out.resize(at + size);
}

}  // namespace frametap::store
