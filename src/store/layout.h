// The fixed parts of a .ftap file. docs/file-format.md describes the whole.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/file.h"

namespace frametap::store {

static_assert(std::endian::native == std::endian::little, "the structures below are the file's bytes");

inline constexpr std::array<std::uint8_t, 8> magic = {0x89, 'F', 'T', 'A', 'P', '\r', '\n', 0x1A};
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::uint32_t max_block_bytes = 8 << 20;
inline constexpr std::uint32_t max_rows = 65536;
/// Times stay below this, about 2 years, so that sums of them cannot overflow.
inline constexpr int time_bits = 56;

struct FileHeader {
  std::array<std::uint8_t, 8> magic;
  std::uint32_t version;
  std::uint32_t reserved;
};

/// The other types are those that the tables declare.
enum class BlockType : std::uint32_t { catalog = 1, spans = 2, presents = 3, end = 4 };

struct BlockHeader {
  BlockType type;
  std::uint32_t length;
  std::uint64_t checksum;
};

/// Starts a spans block and a presents block alike; packed columns follow.
struct RowsHeader {
  std::uint32_t owner;  ///< The thread of spans, the stream of presents.
  std::uint32_t count;
  std::int64_t earliest_start;
};

std::uint64_t checksum(BlockType type, Bytes payload);

/// As one zstd frame.
void append_compressed(Bytes content, std::vector<std::uint8_t>& out);

/// Thrown on a block whose checksum holds but whose content makes no sense.
struct Malformed {};

template <class T>
void append_struct(std::vector<std::uint8_t>& bytes, const T& value) {
  const std::size_t at = bytes.size();
  bytes.resize(at + sizeof value);
  std::memcpy(&bytes[at], &value, sizeof value);
}

template <class T>
T take_struct(Bytes& bytes) {
  T value{};
  if (bytes.size() < sizeof value) throw Malformed{};
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.subspan(sizeof value);
  return value;
}

}  // namespace frametap::store
