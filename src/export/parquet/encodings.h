// Parquet's encodings of integers.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace frametap::parquet {

/// RLE, which is runs and bit-packed groups in turn. No number has more than `width` bits.
void put_runs(std::string& out, std::span<const std::uint32_t> numbers, int width);
/// The same for one number again and again.
void put_run(std::string& out, std::uint32_t number, std::size_t count, int width);

/// DELTA_BINARY_PACKED.
void put_deltas(std::string& out, std::span<const std::int64_t> values);

}  // namespace frametap::parquet
