// Splitting, quoting and measuring text that may come from anywhere.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace frametap::inline base {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// A list for a message: at most 20 items, or "none".
std::string first_few(std::vector<std::string> items);
/// Such as "a, b and c".
std::string listed(std::vector<std::string> items);
/// What follows the last slash.
std::string file_name(std::string_view path);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The text in a field that need not end with a NUL.
template <std::size_t Size>
std::string text_of(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

/// Pointers to the strings and then a null, as exec takes them.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// The whole of `text` as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// "1234567.5" becomes "1,234,567.5".
std::string group_digits(std::string number);

/// "1 call", "1,200 calls".
std::string counted(std::uint64_t count, std::string_view noun);

/// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 with control characters written as escapes, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// Terminal cells that valid UTF-8 takes.
std::size_t display_width(std::string_view text);
/// The longest start of `text` that fits in `width` cells.
std::string_view first_cells(std::string_view text, std::size_t width);
/// Valid UTF-8 of at most `most` cells, which ends with an ellipsis if it was cut.
std::string shortened(std::string_view text, std::size_t most);
/// Breaks valid UTF-8 into lines of at most `width` cells, at blanks where it has any. `width` is at least 2.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

/// The words as one line that a shell would split into the same words.
std::string shell_line(const std::vector<std::string>& words);

/// The reverse: blanks part words, and quotes and backslashes hold them together. Nothing is expanded. Fails on a quote
/// that is left open.
std::vector<std::string> shell_words(std::string_view line);

/// Long lines lose the words that both start and end with, but for one on each side of the difference.
std::pair<std::string, std::string> where_they_differ(const std::string& first, const std::string& second);

/// What a user gave as a CSV's separator. Takes "tab" and "\t" for a tab.
std::string separator_value(const std::string& value);
/// Valid UTF-8 that a spreadsheet does not run: what starts like a formula gets an apostrophe before it.
std::string inert(std::string_view text);
/// In double quotes, with those inside doubled.
std::string csv_quoted(std::string_view text);
/// As a JSON string of valid UTF-8.
std::string json_quoted(std::string_view text);

/// " Did you mean X?" for the nearest of `known`, or nothing if none is near.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

}  // namespace frametap::inline base
