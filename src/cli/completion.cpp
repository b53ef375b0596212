#include "cli/completion.h"

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline cli {

Choices one_of(std::vector<std::string> words) {
  return {[words = std::move(words)] { return words; }};
}

Choices list_of(std::vector<std::string> words) {
  return {one_of(std::move(words)).words, Choices::Also::nothing, true};
}

void print_choices(const Choices& choices, const std::string& typed, const std::string& before) {
  constexpr const char* kinds[] = {"words", "files", "folders"};
  fmt::print("{}\n", kinds[static_cast<std::size_t>(choices.also)]);
  const std::size_t last_item = choices.is_list ? typed.rfind(',') + 1 : 0;
  for (const std::string& word : choices.words ? choices.words() : std::vector<std::string>()) {
    if (word.starts_with(typed.substr(last_item)) && printable(word) == word)
      fmt::print("{}{}{}\n", before, typed.substr(0, last_item), word);
  }
}

}  // namespace frametap::inline cli
