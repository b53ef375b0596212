// What the shell's completion is told. `frametap --complete WORD...` takes the words so far, the last of them
// unfinished. It prints what else may come there, as a line with files, folders, words or `app N`, and then a word a
// line. N is the number of words, at the end, that are the app's own command line.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace frametap::inline cli {

inline constexpr char completion_flag[] = "--complete";

struct Choices {
  enum class Also { nothing, files, folders };

  /// It runs after the handlers of the flags that come before.
  std::function<std::vector<std::string>()> words;
  Also also = Also::nothing;
  bool is_list = false;  ///< Separated by commas.
};

Choices one_of(std::vector<std::string> words);
Choices list_of(std::vector<std::string> words);
inline Choices any_file() { return {nullptr, Choices::Also::files}; }
inline Choices any_folder() { return {nullptr, Choices::Also::folders}; }

/// Prints those that go on from `typed`, each after `before`.
void print_choices(const Choices& choices, const std::string& typed, const std::string& before = "");

}  // namespace frametap::inline cli
