// The rules of --child-args, and how they are applied. The code uses no library, since it may run in a vfork child.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace frametap::wire {

struct ChildArgs {
  static constexpr std::size_t most_rules = 16;
  static constexpr std::size_t most_words = 256;  ///< Of all rules together.

  struct Rule {
    char name[256];
    char words[8192];  ///< Each ends with a NUL.
    std::uint32_t word_count;
    std::atomic<std::uint32_t> was_used;
  };

  Rule rules[most_rules];  ///< Up to the first with no name.

  /// Puts in `extra` what is to follow the arguments of the program with this file name, and returns the count. A
  /// wrapper of the same name may have passed a rule's words on already, and they are not given twice.
  std::size_t find_extra(const char* name, char* const* arguments, char** extra) {
    std::size_t count = 0;
    for (Rule& rule : rules) {
      if (rule.name[0] == '\0') break;
      if (!are_equal(rule.name, name)) continue;
      rule.was_used.store(1);
      const std::size_t first = count;
      char* word = rule.words;
      for (std::size_t at = 0; at < sizeof rule.words && count - first < rule.word_count && count < most_words; ++at) {
        if (rule.words[at] != '\0') continue;
        extra[count++] = word;
        word = rule.words + at + 1;
      }
      if (contains(arguments, extra + first, count - first)) count = first;
    }
    return count;
  }

 private:
  static bool are_equal(const char* a, const char* b) {
    while (*a != '\0' && *a == *b) ++a, ++b;
    return *a == *b;
  }

  static bool contains(char* const* arguments, char* const* words, std::size_t count) {
    for (; *arguments != nullptr; ++arguments) {
      std::size_t same = 0;
      while (same < count && arguments[same + 1] != nullptr && are_equal(arguments[same + 1], words[same])) ++same;
      if (same == count) return true;
    }
    return false;
  }
};

}  // namespace frametap::wire
