// The rules of --child-args, and how they are applied. The code uses no library, since it may run in a vfork child.
//
// Each rule is an environment variable, which only a process's ancestors can set. In the shared memory, any recorded
// process could choose the arguments of a more privileged one. The value is the program's name and then the words,
// each ended by a comma. A backslash makes the next character plain.
#pragma once

#include <cstddef>
#include <cstdint>

namespace frametap::wire {

/// A hexadecimal digit follows: the rule's number.
inline constexpr char child_rule_variable[] = "FRAMETAP_CHILD_ARGS_";

struct ChildArgs {
  static constexpr std::size_t most_rules = 16;
  static constexpr std::size_t most_words = 256;  ///< Of all rules together.
  static constexpr std::size_t most_name_bytes = 256;
  static constexpr std::size_t most_word_bytes = 8192;  ///< Of one rule.

  struct Rule {
    char* fields;  ///< The name and the words, each ended by a NUL. Null if there is no such rule.
    std::size_t field_count;
  };

  Rule rules[most_rules];

  /// `room` must be as long as the value.
  static Rule decode(const char* value, char* room) {
    Rule rule{room, 0};
    for (; *value != '\0'; ++value) {
      const bool is_end = *value == ',';
      if (*value == '\\' && value[1] != '\0') ++value;
      *room++ = is_end ? '\0' : *value;
      rule.field_count += is_end ? 1 : 0;
    }
    return rule;
  }

  struct Extra {
    std::size_t count = 0;
    std::uint32_t used_rules = 0;  ///< A bit for each.
  };

  /// Puts in `words` what is to follow the arguments of the program with this file name. A wrapper of the same name
  /// may have passed a rule's words on already, and they are not given twice.
  Extra find_extra(const char* name, char* const* arguments, char** words) const {
    Extra extra;
    for (std::size_t number = 0; number < most_rules; ++number) {
      const Rule& rule = rules[number];
      if (rule.field_count == 0 || !are_equal(rule.fields, name)) continue;
      extra.used_rules |= 1U << number;
      const std::size_t first = extra.count;
      char* word = rule.fields;
      for (std::size_t field = 1; field < rule.field_count && extra.count < most_words; ++field) {
        while (*word != '\0') ++word;
        words[extra.count++] = ++word;
      }
      if (contains(arguments, words + first, extra.count - first)) extra.count = first;
    }
    return extra;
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
