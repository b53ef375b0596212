#include "import/text/csv_reader.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "import/text/cells.h"
#include "import/text/numbers.h"

namespace frametap::text {
namespace {

constexpr std::uint64_t most_lines_above = 200;
constexpr std::size_t longest_header = 16 << 10;
constexpr std::size_t most_cells = 1000;
constexpr std::size_t longest_record = 1 << 20;
constexpr std::uint64_t most_lines_in_record = 1000;
constexpr std::uint64_t rows_for_decimal_mark = 2000;

std::string key_of(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key;
}

Header header_from(std::string_view line, const std::string& separator) {
  Header header{.separator = separator};
  std::string unquoted;
  std::vector<std::string_view> cells;
  split_cells(line, separator, unquoted, cells);
  for (; !cells.empty() && bare(cells.back()).empty(); cells.pop_back()) header.is_padded = true;
  for (const std::string_view cell : cells) header.keys.push_back(key_of(header.names.emplace_back(bare(cell))));
  return header;
}

std::vector<std::string> likely_separators(std::string_view line) {
  std::vector<std::string> all = {"\t", ",", ";", "|"};
  // Tracy takes any text for one.
  if (const std::size_t end = line.find("src_file"); line.starts_with("name") && end > 4 && end < 20)
    all.emplace_back(line.substr(4, end - 4));
  return all;
}

/// A spreadsheet's or a chat's leftovers.
bool is_blank_row(const std::vector<std::string_view>& cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) { return cell.empty() || cell == "\x1A"; }) ||
         (cells.size() == 1 && cells.front() == "```");
}

}  // namespace

std::optional<std::size_t> Header::find(std::initializer_list<std::string_view> wanted) const {
  for (const std::string_view key : wanted) {
    if (const auto found = std::ranges::find(keys, key); found != keys.end()) return found - keys.begin();
  }
  return std::nullopt;
}

std::optional<Header> find_header(const Descriptor& file, const std::string& path, const std::string& separator,
                                  const std::function<bool(const Header&)>& accepts) {
  Lines lines(file, path, longest_header);
  std::vector<std::string> above;
  for (std::string_view line; lines.number() <= most_lines_above && lines.next(line) && !lines.is_too_long();) {
    for (const std::string& each : separator.empty() ? likely_separators(line) : std::vector{separator}) {
      Header header = header_from(line, each);
      if (!accepts(header)) continue;
      header.line = lines.number();
      for (const std::string& row : above) header.above.push_back(header_from(row, each).names);
      return header;
    }
    above.emplace_back(line);
  }
  return std::nullopt;
}

CsvReader::CsvReader(const Descriptor& file, const std::string& path, Header header)
    : path_(path), header_(std::move(header)), lines_(file, path), kinds_(header_.keys.size()), line_(header_.line) {
  for (std::string_view line; lines_.number() < header_.line && lines_.next(line);) {
  }
  find_decimal_mark(file);
}

/// By the cells that can be read in one way only.
void CsvReader::find_decimal_mark(const Descriptor& file) {
  Lines lines(file, path_);
  std::int64_t lead_of_points = 0;
  for (std::string_view line;
       lines.number() < header_.line + rows_for_decimal_mark && lines.next(line) && !lines.is_too_long();) {
    if (lines.number() <= header_.line) continue;
    split_cells(line, header_.separator, unquoted_, cells_);
    for (const std::string_view cell : cells_)
      lead_of_points += (parse_number(bare(cell), '.') ? 1 : 0) - (parse_number(bare(cell), ',') ? 1 : 0);
  }
  if (lead_of_points != 0) decimal_mark_ = lead_of_points > 0 ? '.' : ',';
}

CsvReader::Column CsvReader::column(Kind kind, Keys keys) {
  const Column found = header_.find(keys);
  if (!found) return found;
  if (std::ranges::count(header_.keys, header_.keys[*found]) > 1)
    refuse(fmt::format("two columns are named {}. Remove one.", header_.names[*found]));
  kinds_[*found] = kind;
  return found;
}

CsvReader::Column CsvReader::required(Kind kind, const std::string& name) {
  const Column found = column(kind, {key_of(name)});
  if (!found) refuse(fmt::format("the header has no column {}. It has: {}.", name, first_few(header_.names)));
  return found;
}

bool CsvReader::read_record() {
  std::string_view line;
  if (!lines_.next(line)) return false;
  line_ = lines_.number();
  if (line.find(zero_block) != std::string_view::npos) refuse(zero_block_words);
  if (lines_.is_too_long()) refuse("it is longer than 1 MB, which no row of such a table is.");
  // A name may just start with a quote. Its row is whole all the same.
  if (split_cells(line, header_.separator, unquoted_, cells_) || cells_.size() >= kinds_.size()) return true;
  record_ = line;
  do {
    if (record_.size() > longest_record || lines_.number() - line_ > most_lines_in_record || !lines_.next(line))
      refuse("a quote is opened and never closed.");
    record_.append("\n").append(line);
  } while (!split_cells(record_, header_.separator, unquoted_, cells_));
  return true;
}

bool CsvReader::next_row() {
  while (read_record()) {
    if (cells_.size() > kinds_.size() + most_cells) refuse(fmt::format("it has {}.", counted(cells_.size(), "field")));
    if (cells_.size() == kinds_.size() && !header_.is_padded) {
      is_cut_ = false;
    } else {
      is_cut_ = lines_.lacks_end() && cells_.size() < kinds_.size();
      fit_cells();
    }
    for (std::string_view& cell : cells_) cell = bare(cell);
    if (is_blank_row(cells_)) continue;
    cells_.resize(kinds_.size());
    return true;
  }
  return false;
}

/// Whether the cells from `cell` on can be those of the columns from `column` on. It sets how many each takes.
bool CsvReader::fits(std::size_t column, std::size_t cell, std::vector<std::size_t>& widths) const {
  for (; column < kinds_.size() && cell < cells_.size(); ++column, ++cell) {
    widths[column] = 1;
    const std::string_view first = bare(cells_[cell]);
    const bool must_be_number =
        kinds_[column] == Kind::sure_number || (kinds_[column] == Kind::number && !is_missing(first));
    if (must_be_number && !parse_number(first, '.') && !parse_number(first, ',')) return false;
    if (kinds_[column] != Kind::free_text) continue;
    if (column + 1 == kinds_.size()) widths[column] = cells_.size() - cell;
    // It never takes all that is left from the columns after it.
    for (; column + 1 == kinds_.size() || cell + widths[column] < cells_.size(); ++widths[column]) {
      if (column + 1 < kinds_.size() && cell + widths[column] > column + 1 + surplus_) return false;
      // A number where a word belongs shows that the text has taken too much, as it would to get past a bad cell.
      const bool has_overrun = widths[column] > 1 && column + 1 < kinds_.size() && kinds_[column + 1] == Kind::word &&
                               parse_number(bare(cells_[cell + widths[column]]), '.');
      if (!has_overrun && fits(column + 1, cell + widths[column], widths)) return true;
    }
    widths[column] = 1;
    return cell + 1 == cells_.size();
  }
  return cell >= cells_.size();
}

void CsvReader::fit_cells() {
  surplus_ = cells_.size() - std::min(cells_.size(), kinds_.size());
  while (!cells_.empty() && bare(cells_.back()).empty()) cells_.pop_back();
  std::vector<std::size_t> widths(kinds_.size(), 1);
  if (!fits(0, 0, widths)) {
    // The cell that is at fault is then named when it is read.
    if (cells_.size() <= kinds_.size()) return;
    refuse(
        fmt::format("it has {} where the header has {}, and its numbers do not show which holds the separator. One of "
                    "them may be no number.",
                    counted(cells_.size(), "field"), kinds_.size()));
  }
  // What a spreadsheet split was split at commas, whatever it then saved with.
  const std::string separator = header_.is_padded || header_.separator == "\t" ? "," : header_.separator;
  std::size_t room = 0;
  for (const std::string_view cell : cells_) room += cell.size() + separator.size();
  joined_.clear();
  joined_.reserve(room);
  std::size_t column = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++column) {
    const std::size_t first = joined_.size();
    for (std::size_t part = 0; part < widths[column] && cell < cells_.size(); ++part)
      joined_.append(part > 0 ? separator : "").append(cells_[cell++]);
    cells_[column] = std::string_view(joined_).substr(first);
  }
  cells_.resize(column);
}

std::string CsvReader::text(Column column) const {
  std::string_view text = cell(column);
  if (text.starts_with('\'') && inert(text.substr(1)) == text) text.remove_prefix(1);
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return is_ascii || valid_utf8(text) == text ? std::string(text) : valid_utf8(from_windows_1252(text));
}

std::optional<double> CsvReader::number(Column column, bool is_whole) const {
  const std::string_view text = cell(column);
  if (!column || is_missing(text)) return std::nullopt;
  const std::string& name = header_.names[*column];
  std::optional<double> value = parse_number(text, decimal_mark_.value_or('.'));
  if (const std::optional<double> other = decimal_mark_ ? std::nullopt : parse_number(text, ',');
      other && other != value) {
    // Only a spreadsheet writes decimal commas, and it then separates with semicolons.
    const bool has_comma = text.find(',') != std::string_view::npos;
    if (value && is_whole) {
      value = std::max(*value, *other);
    } else if (!value || (has_comma && header_.separator == ";")) {
      value = other;
    } else if (has_comma) {
      refuse(fmt::format("{} is '{}', which may be {} or {}. Save the file without thousands separators.", name, text,
                         *value, *other));
    }
  }
  if (value) return value;
  if (key_of(text) == header_.keys[*column]) refuse("the header comes again. Keep each run in a file of its own.");
  const bool has_other_mark = parse_number(text, '.') || parse_number(text, ',');
  refuse(fmt::format("{} is '{}', which {}.", name, first_cells(text, 40),
                     has_other_mark ? "has another decimal mark than the rest of the file" : "is not a number"));
}

std::int64_t CsvReader::whole(Column column) const {
  if (const std::optional<std::int64_t> plain = parse_integer(cell(column)); plain && *plain >> 60 == *plain >> 63)
    return *plain;
  const std::optional<double> value = number(column, true);
  const std::string& name = header_.names[column.value_or(0)];
  if (!value) refuse(fmt::format("it has no {}. If it is a note or a row of totals, remove it.", name));
  if (std::abs(*value) > 1e18) refuse(fmt::format("{} is '{}', which is too large.", name, cell(column)));
  return std::llround(*value);
}

std::optional<Nanoseconds> CsvReader::time(Column column, double unit) const {
  constexpr double ten_days = 864e12;
  const std::optional<double> value = number(column);
  if (!value) return std::nullopt;
  if (std::abs(*value * unit) > ten_days)
    refuse(fmt::format("{} is '{}', which is more than ten days.", header_.names[column.value_or(0)], cell(column)));
  return Nanoseconds(std::llround(*value * unit));
}

void CsvReader::refuse(const std::string& why) const { fail("{}, line {}: {}", path_, line_, why); }

}  // namespace frametap::text
