// Finds the token of an annotation's name. A name that is known costs one hash of its text and one look at a table.
#pragma once

#include <cstdint>

#include "recorder/core/recording.h"

namespace frametap::recorder {

/// A name's place in wire::AnnotationNames, with these bits.
using Token = std::uint32_t;
namespace token {
inline constexpr Token place = wire::AnnotationNames::places - 1;
inline constexpr Token ends_frame = 1 << 24, is_capture_range = 1 << 25, is_not_traced = 1 << 26;
}  // namespace token

[[gnu::always_inline]] inline std::uint64_t mix(std::uint64_t value) {
  const __uint128_t product = __uint128_t{value ^ 0x2D358DCCAA6C78A5} * 0x9E3779B97F4A7C15;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

/// It reads whole words, and so past the text's end, but never past that of its page.
[[gnu::always_inline]] inline std::uint64_t hash_text(const char* text, std::uint64_t hash) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (const char* at = text; at < text + wire::max_label_bytes; at += 8) {
    std::uint64_t word = 0;
    if (reinterpret_cast<std::uintptr_t>(at) % 4096 <= 4096 - 8) [[likely]] {
      __builtin_memcpy(&word, at, 8);
    } else {
      // NOLINTNEXTLINE(clang-analyzer-*): the text ends with a NUL.
      for (int i = 0; i < 8 && at[i] != '\0'; ++i) word |= std::uint64_t{static_cast<unsigned char>(at[i])} << 8 * i;
    }
    const std::uint64_t zeros = (word - ones) & ~word & ones << 7;
    if (zeros != 0) return mix(hash ^ (word & (zeros ^ (zeros - 1))));
    hash = mix(hash ^ word);
  }
  return hash;
}

/// To start a hash with. `source` is whatever tells the name's source from others.
constexpr std::uint64_t seed_of(wire::Annotation kind, std::uint64_t source, std::uint32_t line = 0) {
  return (source << 4 | static_cast<std::uint32_t>(kind)) * 0xD6E8FEB86659FD93 + line * 0xA0761D6478BD642F;
}

struct NewName {
  wire::Annotation kind;
  const char* text;
  const char* source;
  std::uint32_t line;
  bool is_python_function = false;
};

/// Null until the process has its first name.
[[gnu::visibility("hidden")]] extern constinit std::atomic<wire::AnnotationNames::Place*> name_table;

/// Looks further, and adds the name if it is not there.
Token add_name(std::uint64_t hash, const NewName& name);

/// `describe` gives the NewName, and is seldom called.
template <class Describe>
[[gnu::always_inline]] inline Token find_name(std::uint64_t hash, Describe describe) {
  hash |= std::uint64_t{1} << 63;
  const wire::AnnotationNames::Place* table = name_table.load(std::memory_order_relaxed);
  if (table == nullptr) [[unlikely]]
    return add_name(hash, describe());
  const auto& place = table[hash & token::place];
  const bool is_known =
      place.hash.load(std::memory_order_relaxed) == hash && place.text.load(std::memory_order_acquire) != 0;
  return is_known ? place.token : add_name(hash, describe());
}

/// Null counts as empty. The file goes by its text, since all processes share the names.
[[gnu::always_inline]] inline Token name_in_file(wire::Annotation kind, const char* text, const char* file, int line,
                                                 bool is_python_function = false) {
  text = text != nullptr ? text : "";
  const auto number = static_cast<std::uint32_t>(line);
  return find_name(hash_text(text, seed_of(kind, file != nullptr ? hash_text(file, 0) : 0, number)), [&] {
    return NewName{kind, text, file != nullptr ? file : "", number, is_python_function};
  });
}

const char* text_of(Token name);

}  // namespace frametap::recorder
