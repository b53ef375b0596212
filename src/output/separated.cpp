// The csv and tsv formats.
#include <unistd.h>

#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {
namespace {

std::string csv_field(const std::string& text, const Format& /*format*/) {
  return text.find_first_of(",\"\r\n") == std::string::npos ? text : csv_quoted(text);
}

std::string tsv_field(const std::string& text, const Format& format) {
  constexpr std::string_view special = "\t\r\n\\";
  constexpr std::string_view letters = "trn\\";
  std::string field;
  for (const char c : text) {
    const std::size_t at = special.find(c);
    if (at != std::string_view::npos && format.escape) {
      field += {'\\', letters[at]};
    } else {
      field += at == std::string_view::npos || c == '\\' ? c : ' ';
    }
  }
  return field;
}

void write_separated(Table& table, const Format& format, char separator, decltype(csv_field) field, std::FILE* out) {
  const bool is_terminal = isatty(fileno(out)) != 0;
  std::string line;
  if (format.header) {
    for (const Column& column : table.columns) line += field(heading(column, table.unit), format) + separator;
    line.back() = '\n';
    put(line, out);
  }
  for (Row row; table.next_row(row);) {
    line.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (const auto* text = std::get_if<std::string>(&row[i])) {
        line += field(inert(is_terminal ? printable(*text) : *text), format);
      } else if (!std::holds_alternative<NotMeasured>(row[i])) {
        line += number_text(row[i], table.columns[i], table.unit);
      }
      line += separator;
    }
    line.back() = '\n';
    put(line, out);
  }
}

}  // namespace

void write_csv(Table& table, const Format& format, std::FILE* out) {
  write_separated(table, format, ',', csv_field, out);
}

void write_tsv(Table& table, const Format& format, std::FILE* out) {
  write_separated(table, format, '\t', tsv_field, out);
}

}  // namespace frametap::inline output
