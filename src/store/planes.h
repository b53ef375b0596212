// How a column of integers is coded: small signed values as small unsigned ones, and each byte in a plane of its own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace frametap::store {

inline std::uint64_t zigzag(std::int64_t value) {
  return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}
inline std::uint64_t unzigzag(std::uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

template <int Width, class Store>
void join_planes(const std::uint8_t* __restrict planes, std::size_t count, Store store) {
  for (std::size_t row = 0; row < count; ++row) {
    std::uint64_t value = 0;
    for (int plane = 0; plane < Width; ++plane) value |= std::uint64_t{planes[plane * count + row]} << 8 * plane;
    store(row, value);
  }
}

/// Calls `store(row, value)` for a column, in a loop made for its width, and returns the next column's planes.
template <int Width = 0, class Store>
const std::uint8_t* read_column(const std::uint8_t* planes, int width, std::size_t count, Store store) {
  if constexpr (Width < 8) {
    if (width != Width) return read_column<Width + 1>(planes, width, count, store);
  }
  join_planes<Width>(planes, count, store);
  return planes + Width * count;
}

}  // namespace frametap::store
