#include "symbols/rust_names.h"

#include <re2/re2.h>

#include <charconv>
#include <cstdint>

#include <utility>
#include "base/text.h"

namespace frametap::symbols {
namespace {

/// Takes a length and that many letters.
std::string_view take_word(std::string_view& rest, bool may_have_separator) {
  std::size_t length = 0;
  // A length has no leading zero, so a zero is all of it.
  const char* end = rest.data() + (rest.starts_with('0') ? 1 : rest.size());
  rest.remove_prefix(static_cast<std::size_t>(std::from_chars(rest.data(), end, length).ptr - rest.data()));
  if (may_have_separator && rest.starts_with('_')) rest.remove_prefix(1);
  const std::string_view word = rest.substr(0, length);
  rest.remove_prefix(word.size());
  return word;
}

/// The older form is a C++ name whose last part is a hash, with escapes between dollar signs.
std::string legacy_name(std::string_view path) {
  std::vector<std::string> parts;
  for (std::string_view word; !(word = take_word(path, false)).empty();)
    parts.emplace_back(word.substr(word.starts_with("_$") ? 1 : 0));
  std::string name = join(parts, "::");
  constexpr std::pair<std::string_view, std::string_view> escapes[] = {
      {"..", "::"},   {"$LT$", "<"},  {"$GT$", ">"},  {"$LP$", "("},  {"$RP$", ")"},  {"$RF$", "&"},
      {"$BP$", "*"},  {"$C$", ","},   {"$u20$", " "}, {"$u7b$", "{"}, {"$u7d$", "}"}, {"$u5b$", "["},
      {"$u5d$", "]"}, {"$u3b$", ";"}, {"$u2b$", "+"}, {"$u27$", "'"}};
  for (const auto& [escape, text] : escapes) {
    for (std::size_t at = 0; (at = name.find(escape, at)) != std::string::npos;) name.replace(at, escape.size(), text);
  }
  return name;
}

/// The form that rustc calls v0. Its letters are those of the grammar in the rustc book.
class Version0 {
 public:
  explicit Version0(std::string_view all) : all_(all), rest_(all) {}

  std::string path() {
    switch (next()) {
      case 'C':
        return identifier();
      case 'N': {
        const char space = next();
        const std::string outer = path(), inner = identifier();
        return outer + "::" + (space == 'C' ? "{{closure}}" : inner.empty() ? "{{shim}}" : inner);
      }
      case 'M':
        return skip_number('s'), path(), type();
      case 'X':
        skip_number('s'), path();
        [[fallthrough]];
      case 'Y': {
        const std::string self = type();
        return "<" + self + " as " + path() + ">";
      }
      case 'I': {
        std::string generic = path();
        while (!ends_list()) take('L') ? void(number()) : take('K') ? skip_constant() : void(type());
        return generic;
      }
      case 'B':
        return again(&Version0::path);
      default:
        return has_failed = true, "";
    }
  }

  bool has_failed = false;

 private:
  /// Back references may go in circles, so there is a limit to the letters that are read.
  char next() {
    has_failed = has_failed || rest_.empty() || ++steps_ > 2000;
    if (has_failed) return '\0';
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }
  bool take(char letter) { return rest_.starts_with(letter) && next() == letter; }
  bool ends_list() { return has_failed || take('E'); }

  std::uint64_t number() {
    constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (take('_')) return 0;
    std::uint64_t value = 0;
    for (char digit = 0; (digit = next()) != '_' && !has_failed;) value = value * 62 + digits.find(digit);
    return value + 1;
  }
  void skip_number(char tag) {
    if (take(tag)) number();
  }
  void skip_constant() {
    if (!take('p')) next(), number();
  }

  std::string identifier() {
    skip_number('s'), take('u');
    return std::string(take_word(rest_, true));
  }

  std::string again(std::string (Version0::*read)()) {
    const std::uint64_t offset = number();
    const std::string_view after = std::exchange(rest_, all_.substr(std::min<std::size_t>(offset, all_.size())));
    std::string text = (this->*read)();
    rest_ = after;
    return text;
  }

  std::string type() {
    constexpr const char* basic[] = {"i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
                                     "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
                                     "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!"};
    if (rest_.empty() || std::string_view("CNMXYI").find(rest_.front()) != std::string_view::npos) return path();
    const char tag = next();
    if (tag >= 'a' && tag <= 'z') return basic[tag - 'a'];
    if (tag == 'B') return again(&Version0::type);
    if (tag == 'R' || tag == 'Q') return skip_number('L'), (tag == 'R' ? "&" : "&mut ") + type();
    if (tag == 'P' || tag == 'O') return (tag == 'P' ? "*const " : "*mut ") + type();
    if (tag == 'S' || tag == 'A') {
      const std::string element = type();
      if (tag == 'A') skip_constant();
      return "[" + element + "]";
    }
    if (tag == 'F' || tag == 'D') skip_number('G');
    if (tag == 'F' && (take('U'), take('K')) && !take('C')) identifier();
    has_failed = has_failed || (tag != 'T' && tag != 'F' && tag != 'D');
    std::vector<std::string> parts;
    while (!ends_list()) {
      parts.push_back(tag == 'D' ? path() : type());
      while (tag == 'D' && take('p')) identifier(), type();
    }
    if (tag == 'D') return skip_number('L'), "dyn " + join(parts, " + ");
    if (tag == 'F') type();
    return (tag == 'F' ? "fn(" : "(") + join(parts, ", ") + ")";
  }

  std::string_view all_, rest_;
  int steps_ = 0;
};

}  // namespace

std::optional<std::string> rust_name(std::string_view symbol) {
  static const RE2 legacy(R"(_ZN(.*)17h[0-9a-f]{16}E(?:\..*)?)");
  if (std::string path;
      symbol.find("17h") != std::string_view::npos && RE2::FullMatch({symbol.data(), symbol.size()}, legacy, &path))
    return legacy_name(path);
  if (!symbol.starts_with("_R")) return std::nullopt;
  Version0 parser(symbol.substr(2));
  std::string name = parser.path();
  return parser.has_failed ? std::nullopt : std::optional(std::move(name));
}

}  // namespace frametap::symbols
