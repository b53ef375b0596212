// A thread's short cut to the tokens of short names, by their addresses. The text is still compared, since an app may
// write another name into the same buffer.
#pragma once

#include "recorder/annotations/names.h"

namespace frametap::recorder {

class RecentNames {
 public:
  /// `key` is what tells the name from others with its text. Gives a value above token::place if it is not known.
  [[gnu::always_inline]] Token find(const char* text, std::uint64_t key) {
    const Entry& entry = entry_for(text);
    if (entry.text != text || entry.key != key) return unknown;
    Half first;
    Half second;
    __builtin_memcpy(&first, text, sizeof first);
    __builtin_memcpy(&second, text + sizeof first, sizeof second);
    const Half difference = ((first & entry.mask[0]) ^ entry.bytes[0]) | ((second & entry.mask[1]) ^ entry.bytes[1]);
    return (difference[0] | difference[1]) == 0 ? entry.token : unknown;
  }

  /// No key is 0.
  void keep(const char* text, std::uint64_t key, Token token);

 private:
  using Half = std::uint64_t __attribute__((vector_size(16)));
  struct Entry {
    Half bytes[2];
    Half mask[2];  ///< Covers the text and its NUL.
    const char* text;
    std::uint64_t key;
    Token token;
  };

  static constexpr Token unknown = UINT32_MAX;

  Entry& entry_for(const char* text) {
    const auto address = reinterpret_cast<std::uintptr_t>(text);
    return entries_[(address ^ address >> 8) % std::size(entries_)];
  }

  Entry entries_[256];
};

}  // namespace frametap::recorder
