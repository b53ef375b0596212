// Hashes a shader's source or binary. The hash names the shader, so it must stay the same in every run and release.
#pragma once

#include <cstddef>
#include <cstdint>

namespace frametap::recorder {

class CodeHash {
 public:
  /// The result does not depend on how the text is split into strings. It ends at a NUL if `length` is negative.
  void add_text(const char* text, std::int64_t length) {
    for (std::int64_t i = 0; i != length && text[i] != '\0'; ++i) add(static_cast<unsigned char>(text[i]));
  }

  void add_binary(const void* data, std::size_t size) {
    const auto* bytes = static_cast<const unsigned char*>(data);
    for (std::uint32_t word = 0; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
      __builtin_memcpy(&word, bytes, sizeof word);
      add(word);
    }
    while (size-- > 0) add(*bytes++);
  }

  void add(std::uint32_t value) { state_ = (state_ ^ value) * 0x100000001B3; }

  /// Never 0, which stands for no code.
  [[nodiscard]] std::uint64_t value() const { return state_ != 0 ? state_ : 1; }

 private:
  std::uint64_t state_ = 0xCBF29CE484222325;
};

}  // namespace frametap::recorder
