// Collects many small pieces of output, which are written straight into it.
#pragma once

#include <cstdio>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace frametap::inline exports {

class ByteBuffer {
 public:
  /// room() gives at least so many bytes.
  static constexpr std::size_t least_room = 256;

  explicit ByteBuffer(std::FILE* out) : out_(out), bytes_(size + least_room), at_(bytes_.data()) {}

  char* room() {
    if (at_ >= bytes_.data() + size) [[unlikely]]
      flush();
    return at_;
  }
  /// What was written in the room ends here.
  void keep(char* end) { at_ = end; }

  void put(std::string_view text) {
    if (text.size() > least_room) return flush(), write(text);
    std::memcpy(room(), text.data(), text.size());
    at_ += text.size();
  }

  void flush() {
    write({bytes_.data(), at_});
    at_ = bytes_.data();
  }

 private:
  static constexpr std::size_t size = 256 << 10;

  void write(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), out_) != text.size())
      fail("cannot write all of the export: {}.", describe_errno(errno));
  }

  std::FILE* out_;
  std::vector<char> bytes_;
  char* at_;
};

}  // namespace frametap::inline exports
