// The markdown format.
#include "output/writers.h"

namespace frametap::inline output {

std::string markdown_escaped(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool makes_link = text.substr(at).starts_with("://") || (c == '.' && text.substr(0, at).ends_with("www"));
    if (makes_link || std::string_view("\\`*_[]<>|~&$").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

void write_markdown(Table& table, const Format& format, std::FILE* out) {
  std::string headings = "|";
  std::string alignments = "|";
  for (const Column& column : table.columns) {
    headings += " " + markdown_escaped(heading(column, table.unit)) + " |";
    alignments += column.quantity == Quantity::text ? " :--- |" : " ---: |";
  }
  put(headings + '\n' + alignments + '\n', out);
  for (Row row; table.next_row(row);) {
    std::string line = "|";
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += ' ' + markdown_escaped(readable_text(row[i], table.columns[i], table.unit, format)) + " |";
    }
    put(line + '\n', out);
  }
}

}  // namespace frametap::inline output
