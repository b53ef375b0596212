#include "import/text/json.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/text/lines.h"

namespace frametap::text {

nlohmann::json parse_json(std::string text, const std::string& path) {
  // Copying a document recurses.
  constexpr int deepest = 64;
  // Each takes 16 bytes or more in memory, and a list or an object up to 100.
  constexpr int most_values = 5'000'000;
  if (const std::size_t at = text.find(zero_block); at != std::string::npos)
    fail("{}, line {}: {}", path, 1 + std::ranges::count(std::string_view(text).substr(0, at), '\n'), zero_block_words);
  int depth = 0;
  int values = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      at += c == '\\' ? 1 : 0;
      continue;
    }
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    if (depth > deepest) fail("{} nests more than {} deep.", path, deepest);
    if ((c == ',' || c == '[' || c == '{') && ++values > most_values)
      fail("{} has more than {}, which is frametap's limit.", path, counted(most_values, "value"));
    for (const std::string_view word : {"NaN", "-Infinity", "Infinity"}) {
      if (c != word.front() || !std::string_view(text).substr(at).starts_with(word)) continue;
      // An empty string is as little a number, and fits in the word's place.
      text.replace(at, word.size(), fmt::format("{:{}}", "\"\"", word.size()));
      at += word.size() - 1;
    }
  }
  try {
    return nlohmann::json::parse(text, nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    fail("{} is not valid JSON: {}.", path, cause_of(error));
  }
}

std::string cause_of(const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(message.find("] ") + 2, 300));
}

}  // namespace frametap::text
