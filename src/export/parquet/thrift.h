// Writes structures in Thrift's compact protocol, which Parquet has its headers and its footer in.
#pragma once

#include <cstdint>
#include <iterator>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace frametap::parquet {

inline void put_varint(std::string& out, std::uint64_t number) {
  protozero::write_varint(std::back_inserter(out), number);
}
inline void put_signed(std::string& out, std::int64_t number) { put_varint(out, protozero::encode_zigzag64(number)); }

/// One structure. Its fields come in order of their numbers, which are less than 16 apart.
class Thrift {
 public:
  enum Type : std::uint8_t { i32 = 5, i64 = 6, binary = 8, list = 9, structure = 12 };

  Thrift& number(int field, Type type, std::int64_t value) {
    return begin(field, type), put_signed(bytes_, value), *this;
  }
  Thrift& text(int field, std::string_view value) { return begin(field, binary), bytes_ += item(value), *this; }
  Thrift& nested(int field, const Thrift& value) { return begin(field, structure), bytes_ += value.bytes(), *this; }
  /// `items` has them all, one after the other.
  Thrift& items(int field, Type type, std::size_t count, std::string_view all) {
    begin(field, list);
    bytes_ += static_cast<char>(std::min<std::size_t>(count, 15) << 4 | type);
    if (count >= 15) put_varint(bytes_, count);
    return bytes_ += all, *this;
  }
  [[nodiscard]] std::string bytes() const { return bytes_ + '\0'; }

  /// A text, as it stands in a list.
  static std::string item(std::string_view value) {
    std::string out;
    put_varint(out, value.size());
    return out.append(value);
  }

 private:
  void begin(int field, Type type) { bytes_ += static_cast<char>((field - std::exchange(last_, field)) << 4 | type); }

  std::string bytes_;
  int last_ = 0;
};

}  // namespace frametap::parquet
