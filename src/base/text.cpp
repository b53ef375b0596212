#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <clocale>
#include <cwchar>
#include <numeric>
#include <utility>
#include "base/error.h"

namespace frametap::inline base {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

struct Character {
  char32_t code = 0;
  std::size_t length = 1;
  bool valid = false;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  std::size_t length = 2;
  if (lead >= 0xE0) length = lead >= 0xF0 ? 4 : 3;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return {};
  char32_t code = lead & (0xFFU >> (length + 1));
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3FU);
  }
  constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, length, true};
}

std::size_t cells(char32_t code) {
  if (code < 0x300) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(before);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

/// These would turn the rest of the line around.
bool sets_direction(char32_t code) { return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069); }

std::string cleaned(std::string_view text, bool escape_controls) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c < '\x7F'; })) return std::string(text);
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Character c = first_character(text);
    if (!c.valid) {
      result += replacement_character;
    } else if (escape_controls && is_control(c.code)) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned>(c.code));
    } else if (escape_controls && sets_direction(c.code)) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(c.code));
    } else {
      result += text.substr(0, c.length);
    }
    text.remove_prefix(c.length);
  }
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string first_few(std::vector<std::string> items) {
  if (constexpr std::size_t most = 20; items.size() > most) {
    items.resize(most);
    items.emplace_back("...");
  }
  return items.empty() ? "none" : join(items, ", ");
}

std::string file_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string group_digits(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first + 3; at -= 3) {
    number.insert(at - 3, 1, ',');
  }
  return number;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", group_digits(std::to_string(count)), noun, count == 1 ? "" : plural);
}

std::string valid_utf8(std::string_view text) { return cleaned(text, false); }

std::string printable(std::string_view text) { return cleaned(text, true); }

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character c = first_character(text);
    width += cells(c.code);
    text.remove_prefix(c.length);
  }
  return width;
}

std::string_view first_cells(std::string_view text, std::size_t width) {
  std::size_t length = 0;
  for (std::size_t used = 0; length < text.size();) {
    const Character c = first_character(text.substr(length));
    used += cells(c.code);
    if (used > width) break;
    length += c.length;
  }
  return text.substr(0, length);
}

std::string shortened(std::string_view text, std::size_t most) {
  const std::string valid = valid_utf8(text.substr(0, 8 * most));
  return display_width(valid) <= most && text.size() <= 8 * most ? valid
                                                                 : std::string(first_cells(valid, most - 1)) + "…";
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (std::string_view fitting; (fitting = first_cells(text, width)).size() < text.size();) {
    const std::size_t space = text.rfind(' ', fitting.size());
    lines.emplace_back(space == std::string_view::npos ? fitting : text.substr(0, space));
    text.remove_prefix(space == std::string_view::npos ? fitting.size() : space + 1);
  }
  if (!text.empty() || lines.empty()) lines.emplace_back(text);
  return lines;
}

std::string shell_line(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), is_plain);
    quoted.push_back(plain ? word : "'" + join(split(word, '\''), "'\\''") + "'");
  }
  return join(quoted, " ");
}

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const char next = at + 1 < line.size() ? line[at + 1] : '\0';
    if (c == '\\' && next != '\0' && (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += line[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) fail("a {} is left open in: {}", quote, line);
  return words;
}

std::pair<std::string, std::string> where_they_differ(const std::string& first, const std::string& second) {
  constexpr std::size_t long_line = 100;
  if (first.size() <= long_line && second.size() <= long_line) return {first, second};
  const std::vector<std::string> a = split(first, ' '), b = split(second, ' ');
  const std::ptrdiff_t head = std::ranges::mismatch(a, b).in1 - a.begin();
  const std::ptrdiff_t tail =
      std::mismatch(a.rbegin(), a.rend() - head, b.rbegin(), b.rend() - head).first - a.rbegin();
  const auto shorten = [&](const std::vector<std::string>& words) {
    return fmt::format(
        "{}{}{}", head > 1 ? "... " : "",
        fmt::join(words.begin() + (head > 1 ? head - 1 : 0), words.end() - (tail > 1 ? tail - 1 : 0), " "),
        tail > 1 ? " ..." : "");
  };
  return {shorten(a), shorten(b)};
}

std::string separator_value(const std::string& value) {
  if (lower_case(value) == "tab" || value == "\\t") return "\t";
  if (value.empty() || value.find_first_of("\"\r\n.0123456789") != std::string::npos)
    fail("'{}' cannot separate fields. Give a character such as , or ; or the word tab.", value);
  return value;
}

std::string inert(std::string_view text) {
  const bool like_formula = !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
  return (like_formula ? "'" : "") + valid_utf8(text);
}

std::string csv_quoted(std::string_view text) { return '"' + join(split(text, '"'), "\"\"") + '"'; }

std::string json_quoted(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c < '\x7F' && c != '"' && c != '\\'; };
  std::string quoted = "\"";
  quoted.reserve(text.size() + 2);
  if (std::ranges::all_of(text, is_plain)) return quoted.append(text) += '"';
  for (Character c; !text.empty(); text.remove_prefix(c.length)) {
    c = first_character(text);
    if (c.code == '"' || c.code == '\\') quoted += '\\';
    if (c.valid && (is_control(c.code) || sets_direction(c.code))) {
      quoted += fmt::format("\\u{:04x}", static_cast<unsigned>(c.code));
    } else {
      quoted += c.valid ? text.substr(0, c.length) : replacement_character;
    }
  }
  return quoted += '"';
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& known) {
  const std::string word = lower_case(typed.substr(0, 100));
  const std::string* best = nullptr;
  std::size_t best_distance = 2 + word.size() / 3;
  for (const std::string& candidate : known) {
    // A name cut short is nearer than its length suggests.
    const bool is_part = word.size() >= 4 && lower_case(candidate).find(word) != std::string::npos;
    const std::size_t distance =
        std::min(edit_distance(word, lower_case(candidate.substr(0, 200))), is_part ? 2 : SIZE_MAX);
    if (distance < best_distance && distance < word.size()) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best != nullptr ? fmt::format(" Did you mean {}?", *best) : "";
}

}  // namespace frametap::inline base
