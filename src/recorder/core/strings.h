// C strings without the C library. A sanitizer calls dlsym, and so the recorder, before its own strcmp works.
#pragma once

#include <cstddef>

namespace frametap::recorder {

inline std::size_t length_until(const char* text, char stop = '\0') {
  std::size_t length = 0;
  while (text[length] != '\0' && text[length] != stop) ++length;
  return length;
}

inline int compare(const char* a, const char* b) {
  while (*a != '\0' && *a == *b) ++a, ++b;
  return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
}

/// What follows `prefix` in `text`, or null if `text` does not start with it.
inline const char* after_prefix(const char* text, const char* prefix) {
  while (*prefix != '\0' && *text == *prefix) ++text, ++prefix;
  return *prefix == '\0' ? text : nullptr;
}

inline const char* find_text(const char* text, const char* part) {
  for (; *text != '\0'; ++text) {
    if (after_prefix(text, part) != nullptr) return text;
  }
  return nullptr;
}

inline const char* base_name(const char* path) {
  const char* name = path;
  for (; *path != '\0'; ++path) {
    if (*path == '/') name = path + 1;
  }
  return name;
}

/// Cuts what does not fit, and fills the rest with NUL.
template <std::size_t Size>
void copy_text(char (&to)[Size], const char* from) {
  for (std::size_t i = 0; i < Size; ++i) to[i] = i + 1 < Size && *from != '\0' ? *from++ : '\0';
}

/// Appends a number that is not negative. The rest of `text` must be NUL, and have room for it.
inline void append_number(char* text, long number) {
  char* digit = text + length_until(text);
  for (long rest = number; rest >= 10; rest /= 10) ++digit;
  do *digit-- = static_cast<char>('0' + number % 10);
  while ((number /= 10) > 0);
}

inline void copy_bytes(void* to, const void* from, std::size_t count) {
  auto* out = static_cast<char*>(to);
  const auto* in = static_cast<const char*>(from);
  for (; count >= 8; count -= 8, out += 8, in += 8) __builtin_memcpy(out, in, 8);
  while (count-- > 0) __builtin_memcpy(out++, in++, 1);
}

/// Whether `word` is in a list that is separated by spaces. The list may be null.
inline bool has_word(const char* list, const char* word) {
  for (const char* at = list; at != nullptr && (at = find_text(at, word)) != nullptr; ++at) {
    const char after = at[length_until(word)];
    if ((at == list || at[-1] == ' ') && (after == ' ' || after == '\0')) return true;
  }
  return false;
}

/// The value of a variable in an environment, or null.
inline const char* find_variable(char* const* environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const char* rest = after_prefix(*environment, name);
    if (rest != nullptr && *rest == '=') return rest + 1;
  }
  return nullptr;
}

}  // namespace frametap::recorder
