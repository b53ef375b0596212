// The column and table formats, laid out as nsys stats lays them out.
#include <algorithm>

#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {
namespace {

/// Widths are set from this many rows. A later row that needs more widens its column from there on.
constexpr std::size_t rows_to_measure = 10'000;
constexpr std::size_t widest_text = 100, widest_beside_prose = 50;

using Texts = std::vector<std::string>;

class Layout {
 public:
  Layout(Table& table, const Format& format, bool boxed, std::FILE* out)
      : table_(table),
        format_(format),
        boxed_(boxed),
        out_(out),
        widths_(table.columns.size()),
        prose_(static_cast<std::size_t>(std::ranges::find(table.columns, Column::Overflow::wrapped, &Column::overflow) -
                                        table.columns.begin())) {}

  void write() {
    Texts headings;
    for (const Column& column : table_.columns) headings.push_back(heading(column, table_.unit));
    if (format_.header) measure(headings);
    std::vector<Texts> first_lines;
    Row row;
    while (first_lines.size() < rows_to_measure && table_.next_row(row)) {
      for (Texts& line : lines_of(row)) measure(first_lines.emplace_back(std::move(line)));
    }

    if (boxed_) write_rule();
    if (format_.header) {
      write_line(headings, true);
      write_rule();
    }
    for (const Texts& line : first_lines) write_line(line, false);
    while (first_lines.size() >= rows_to_measure && table_.next_row(row)) {
      for (const Texts& line : lines_of(row)) {
        measure(line);
        write_line(line, false);
      }
    }
    if (boxed_) write_rule();
  }

 private:
  [[nodiscard]] std::optional<std::size_t> fixed_width(std::size_t column) const {
    return column < format_.widths.size() ? format_.widths[column] : std::nullopt;
  }
  [[nodiscard]] bool is_text(std::size_t column) const { return table_.columns[column].quantity == Quantity::text; }
  [[nodiscard]] bool is_hidden(std::size_t column) const { return fixed_width(column) == 0U; }

  /// Numbers are never cut.
  [[nodiscard]] std::size_t most_cells(std::size_t column) const {
    if (!is_text(column) || is_hidden(column)) return SIZE_MAX;
    // A table that has prose among its other columns is wide enough as it is.
    const std::size_t widest = prose_ + 1 < widths_.size() ? widest_beside_prose : widest_text;
    return fixed_width(column).value_or(format_.limit_width ? widest : SIZE_MAX);
  }

  /// One line, or several if prose is wrapped.
  [[nodiscard]] std::vector<Texts> lines_of(const Row& row) const {
    std::vector<Texts> lines(1);
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string text = readable_text(row[i], table_.columns[i], table_.unit, format_);
      if (i != prose_ && text.size() > most_cells(i) && display_width(text) > most_cells(i)) {
        text = table_.columns[i].overflow == Column::Overflow::cut
                   ? std::string(first_cells(text, most_cells(i) - 1)) + "…"
                   : "…" + text.substr(first_cells(text, display_width(text) - most_cells(i) + 1).size());
      }
      lines.front().push_back(std::move(text));
    }
    if (prose_ < row.size()) wrap_prose(lines);
    return lines;
  }

  void wrap_prose(std::vector<Texts>& lines) const {
    const std::size_t width = std::max<std::size_t>(2, most_cells(prose_));
    for (std::string& part : wrapped(std::exchange(lines.front()[prose_], ""), width))
      (lines.front()[prose_].empty() ? lines.front() : lines.emplace_back(widths_.size()))[prose_] = std::move(part);
  }

  void measure(const Texts& line) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      widths_[i] = std::max({widths_[i], display_width(line[i]), fixed_width(i).value_or(0)});
    }
  }

  void write_line(const Texts& texts, bool centred) const {
    std::string line;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (is_hidden(i)) continue;
      const std::size_t slack = widths_[i] - display_width(texts[i]);
      std::size_t before = is_text(i) ? 0 : slack;
      if (centred) before = slack / 2;
      line.append(boxed_ ? "| " : " ").append(before, ' ').append(texts[i]).append(slack - before + 1, ' ');
    }
    if (boxed_) {
      line += '|';
    } else if (prose_ < widths_.size()) {
      line.erase(line.find_last_not_of(' ') + 1);
    } else if (!line.empty()) {
      line.pop_back();
    }
    put(line + '\n', out_);
  }

  void write_rule() const {
    if (!boxed_) {
      Texts dashes;
      for (const std::size_t width : widths_) dashes.emplace_back(width, '-');
      return write_line(dashes, false);
    }
    std::string line;
    for (std::size_t i = 0; i < widths_.size(); ++i) {
      if (!is_hidden(i)) line.append("+").append(widths_[i] + 2, '-');
    }
    put(line + "+\n", out_);
  }

  Table& table_;
  const Format& format_;
  bool boxed_;
  std::FILE* out_;
  std::vector<std::size_t> widths_;
  std::size_t prose_;  ///< The column that is wrapped, or else the number of columns.
};

}  // namespace

void write_columns(Table& table, const Format& format, std::FILE* out) { Layout(table, format, false, out).write(); }

void write_boxed(Table& table, const Format& format, std::FILE* out) { Layout(table, format, true, out).write(); }

}  // namespace frametap::inline output
