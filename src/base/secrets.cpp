#include "base/secrets.h"

#include <re2/re2.h>

#include "base/text.h"

namespace frametap {
namespace {

constexpr char hidden[] = "REDACTED";

/// The end of a name says what its value is: --api-key has a key, and --key-file has a file.
bool is_secret(const std::string& name, const std::string& value) {
  static const RE2 always(
      "(?i).*(passw(or)?d|passphrase|secret|token|credentials?|authorization|cookie|[-_.]pwd|(^|[-_./])auth"
      "|(api|access|secret|private|licen[cs]e|auth|account|client|app|encryption|signing|ngc)[-_.]?key)");
  static const RE2 in_url("(?i)[?&](key|sig|.*signature|code)");
  static const RE2 variable_for_key("[A-Z0-9_]+_KEY");
  static const RE2 pass("(?i:(.*[-_./?&])?pass)|.*[a-z]Pass");
  // Here a pass is more often part of a frame.
  static const RE2 of_rendering(
      "(?i).*(render|depth|shadow|pre|post|multi|single|one|two|first|second|last|colou?r|light|compute|sub)[-_.]?"
      "pass");
  static const RE2 setting("(?i)\\d{0,2}|true|false|on|off|yes|no|none");
  if (RE2::FullMatch(value, setting)) return false;
  return RE2::FullMatch(name, always) || RE2::FullMatch(name, in_url) || RE2::FullMatch(name, variable_for_key) ||
         (RE2::FullMatch(name, pass) && !RE2::FullMatch(name, of_rendering));
}

}  // namespace

std::string without_secrets(std::string_view text) {
  // A name and what joins it to its value: NAME=, "name": , a header's Name: , or a flag and a blank.
  static const RE2 setting(R"(([?&]?[\w./-]+)(?:=|"\s*:\s*|:\s+)|(?:^|[\s'"])(--?[\w./-]+)\s+)");
  static const RE2 value(R"re(('[^']*'|"[^"]*"|REDACTED\b|(?:(?:Bearer|Basic|Token) +)?[^\s&;'"]*))re");
  static const RE2 password_in_url(R"((://[^\s/:@]*:)[^\s/]+@)");
  // Hosts of repositories take a token in place of the user.
  static const RE2 token_in_url(R"((://)[\w-]{20,}@)");

  std::string result;
  re2::StringPiece rest(text.data(), text.size());
  const char* copied = text.data();
  for (std::string name, flag, found; RE2::FindAndConsume(&rest, setting, &name, &flag);) {
    re2::StringPiece after = rest;
    RE2::Consume(&after, value, &found);
    if (!is_secret(name + flag, found) || (!flag.empty() && found.starts_with("--"))) continue;
    result.append(copied, rest.data()).append(hidden);
    rest = after;
    copied = rest.data();
  }
  result.append(copied, text.data() + text.size());
  RE2::GlobalReplace(&result, password_in_url, std::string("\\1") + hidden + '@');
  RE2::GlobalReplace(&result, token_in_url, std::string("\\1") + hidden + '@');
  return result;
}

std::vector<std::string> without_secrets(std::vector<std::string> words) {
  static const RE2 flag(R"(--?[\w./-]+)");
  static const RE2 setting(R"((?s)(([\w./-]+)=)(.*))", RE2::Latin1);
  bool follows_flag = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::string& word = words[at];
    std::string start, name, value;
    if (follows_flag && !word.starts_with("--") && is_secret(words[at - 1], word)) {
      word = hidden;
    } else if (RE2::FullMatch(word, setting, &start, &name, &value) && is_secret(name, value)) {
      word = start + hidden;
    } else {
      word = without_secrets(word);
    }
    follows_flag = RE2::FullMatch(word, flag);
  }
  return words;
}

std::string line_without_secrets(const std::string& line) {
  return without_secrets(line) == line ? line : shell_line(without_secrets(shell_words(line)));
}

}  // namespace frametap
