#include "base/secrets.h"

#include <re2/re2.h>

#include "base/text.h"

namespace frametap::inline base {
namespace {

constexpr char hidden[] = "REDACTED";

bool is_secret(const std::string& name, const std::string& value) {
  static const RE2 always(
      "(?i).*(passw(or)?d|passphrase|passcode|secrets?|token|credentials?|authorization|cookie|(^|[-+_./"
      "?&])(pw|jwt|pwd))"
      "\\d*([-_.].*)?"
      "|.*((^|[-+_./])auth|(api|access|private|licen[cs]e|auth|account|client|app|encryption|signing|ngc)[-_.]?key)");
  static const RE2 in_url("(?i)[?&](key|sig|.*signature|code)");
  static const RE2 variable("[A-Z0-9_]+(_KEY|_PAT|PASS)");
  static const RE2 pass("(?i:(.*[-+_./?&])?pass)|.*[a-z]Pass");
  // The end of a name says what its value is: --api-key has a key, and --token-file has a file. And here, a pass or a
  // key is more often part of a frame.
  static const RE2 harmless(
      "(?i).*[-_.](file|path|dir|url|name|type|count|limit|length|size)|-*(max|min|num)[-_.].*"
      "|.*(render|depth|shadow|pre|post|multi|single|one|two|first|second|last|colou?r|light|compute|sub|by|bloom|blur"
      "|geometry|forward|low|high)[-_.]?pass|.*(sort|cache|chroma|colou?r|hot)[-_.]?key");
  static const RE2 any_key("(?i).*key");
  static const RE2 like_a_key(R"([\w+=-]{16,})");
  static const RE2 setting("(?i)\\d{0,2}|true|false|on|off|yes|no|none");
  const bool is_folder = (name == "PWD" || name == "OLDPWD") && value.starts_with('/');
  if (is_folder || RE2::FullMatch(value, setting) || RE2::FullMatch(name, harmless)) return false;
  return RE2::FullMatch(name, always) || RE2::FullMatch(name, in_url) || RE2::FullMatch(name, variable) ||
         RE2::FullMatch(name, pass) || (RE2::FullMatch(name, any_key) && RE2::FullMatch(value, like_a_key));
}

/// A flag that has no value may be followed by another flag.
bool is_value_of(const std::string& flag, const std::string& word) {
  static const RE2 other_flag("--[a-z][a-z-]*(=.*)?");
  return !RE2::FullMatch(word, other_flag) && is_secret(flag, word);
}

}  // namespace

std::string without_secrets(std::string_view text) {
  // A name and what joins it to its value: NAME=, "name": , a header's Name:, a flag and a blank, or a game's +set
  // name.
  static const RE2 setting(
      R"(([?&]?[\w./-]+)(?:=|["']\s*:\s*|:\s*)|(?:^|[\s'"])(?:\+set[a-z]?\s+|(--?|\+))([\w./-]+)\s+)");
  // A quote inside a value is part of it, and one at its end closes what the setting stands in.
  static const RE2 value(R"re(('[^']*'|"[^"]*"|REDACTED\b|(?:(?:Bearer|Basic|Token) +)?(?:['"]*[^\s&;'"])*))re");
  // The first is not a host and its port.
  static const RE2 password_in_url(R"((://[^\s/:@]*:)(?:\d*[^\s\d/][^\s@]*[^\s/]*|\d+)@)");
  static const RE2 password_of_user(R"(((?:^|\s)(?:-u|--user)[ =][^\s:]+:)\S+)");
  // Hosts of repositories take a token in place of the user.
  static const RE2 token_in_url(R"((://)[\w-]{20,}@)");

  std::string result;
  re2::StringPiece rest(text.data(), text.size());
  const char* copied = text.data();
  for (std::string name, dashes, flag, found; RE2::FindAndConsume(&rest, setting, &name, &dashes, &flag);) {
    re2::StringPiece after = rest;
    RE2::Consume(&after, value, &found);
    if (flag.empty() ? !is_secret(name, found) : !is_value_of(dashes + flag, found)) continue;
    result.append(copied, rest.data()).append(hidden);
    rest = after;
    copied = rest.data();
  }
  result.append(copied, text.data() + text.size());
  RE2::GlobalReplace(&result, password_in_url, std::string("\\1") + hidden + '@');
  RE2::GlobalReplace(&result, token_in_url, std::string("\\1") + hidden + '@');
  RE2::GlobalReplace(&result, password_of_user, std::string("\\1") + hidden);
  return result;
}

std::vector<std::string> without_secrets(std::vector<std::string> words) {
  static const RE2 flag(R"((--?|\+)[\w./-]+)");
  static const RE2 setting(R"((?s)(([\w./-]+)=)(.*))", RE2::Latin1);
  bool follows_flag = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::string& word = words[at];
    std::string start, name, value;
    if (follows_flag && is_value_of(words[at - 1], word)) {
      word = hidden;
    } else if (follows_flag && (words[at - 1] == "-u" || words[at - 1] == "--user")) {
      word = without_secrets(word.insert(0, "-u ")).substr(3);
    } else if (RE2::FullMatch(word, setting, &start, &name, &value) && is_secret(name, value)) {
      word = start + hidden;
    } else {
      word = without_secrets(word);
    }
    follows_flag = RE2::FullMatch(word, flag) || (at > 0 && words[at - 1].starts_with("+set"));
  }
  return words;
}

std::string line_without_secrets(const std::string& line) {
  return without_secrets(line) == line ? line : shell_line(without_secrets(shell_words(line)));
}

}  // namespace frametap::inline base
