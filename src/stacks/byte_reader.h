// Reads the numbers of DWARF from bytes that may be damaged.
#pragma once

#include <cstring>

#include "base/file.h"

namespace frametap::stacks {

/// Past the end it gives zeros, and has failed.
class ByteReader {
 public:
  /// `address` is that of the first byte.
  explicit ByteReader(Bytes bytes, std::uint64_t address = 0) : rest_(bytes), address_(address) {}

  Bytes take(std::uint64_t count) {
    if (count > rest_.size()) return fail(), Bytes();
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    address_ += count;
    return taken;
  }

  template <class T = std::uint8_t>
  T fixed() {
    T value{};
    if (const Bytes bytes = take(sizeof value); !bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  std::uint64_t unsigned_number() { return number(false); }
  /// In two's complement.
  std::uint64_t signed_number() { return number(true); }

  void fail() { has_failed_ = true, rest_ = {}; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] std::uint64_t address() const { return address_; }

 private:
  std::uint64_t number(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    return fail(), 0;
  }

  Bytes rest_;
  std::uint64_t address_;
  bool has_failed_ = false;
};

}  // namespace frametap::stacks
